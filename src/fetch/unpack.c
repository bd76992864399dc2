#include "fetch/unpack.h"

#include "util/fs.h"
#include "util/tree.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_ENTRIES = 1000000, MOST_GIBIBYTES = 16, BLOCK = 65536 };

struct unpacker {
    struct archive *in, *out;
    struct diag *diag;
    int64_t entries, bytes;
};

static bool fail(struct unpacker *u, struct archive *side, const char *name)
{
    return diag_fail(u->diag, "cannot unpack %s: %s", name,
                     str_or(archive_error_string(side), "the archive is damaged"));
}

static bool count_bytes(struct unpacker *u, int64_t more)
{
    int64_t limit = (int64_t)MOST_GIBIBYTES << 30;
    if (more < 0 || more > limit - u->bytes)
        return diag_fail(u->diag, "the archive unpacks to more than the limit of %d GiB",
                         MOST_GIBIBYTES);
    u->bytes += more;
    return true;
}

static bool copy_data(struct unpacker *u, const char *name, bool counted)
{
    const void *block;
    size_t size;
    la_int64_t offset;
    int code;
    while ((code = archive_read_data_block(u->in, &block, &size, &offset)) == ARCHIVE_OK) {
        if (!counted && !count_bytes(u, (int64_t)size))
            return false;
        if (archive_write_data_block(u->out, block, size, offset) != ARCHIVE_OK)
            return fail(u, u->out, name);
    }
    return code == ARCHIVE_EOF || fail(u, u->in, name);
}

/* libarchive reports a refusal to write as a mere warning, so any warning is a failure. */
static bool extract_entry(struct unpacker *u, struct archive_entry *entry)
{
    const char *name = str_or(archive_entry_pathname(entry), "an entry");
    mode_t type = archive_entry_filetype(entry);
    if (++u->entries > MOST_ENTRIES)
        return diag_fail(u->diag, "the archive has more than the limit of %d entries",
                         MOST_ENTRIES);
    if (type != AE_IFREG && type != AE_IFDIR && type != AE_IFLNK && !archive_entry_hardlink(entry))
        return diag_fail(u->diag, "cannot unpack %s: it is not a file, a folder or a link", name);
    /* Sources have to be patched, built in and removed. */
    archive_entry_set_perm(entry,
                           (archive_entry_perm(entry) & 0777) | (type == AE_IFDIR ? 0700 : 0600));
    if (!count_bytes(u, archive_entry_size(entry)))
        return false;
    if (archive_write_header(u->out, entry) != ARCHIVE_OK)
        return fail(u, u->out, name);
    if (type != AE_IFDIR && !copy_data(u, name, archive_entry_size(entry) > 0))
        return false;
    return archive_write_finish_entry(u->out) == ARCHIVE_OK || fail(u, u->out, name);
}

static bool extract_all(struct unpacker *u, const char *path)
{
    struct archive_entry *entry;
    /* With every format on, a web page would be read as an mtree file. */
    archive_read_support_format_tar(u->in);
    archive_read_support_format_zip(u->in);
    archive_read_support_filter_all(u->in);
    archive_write_disk_set_options(u->out, ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_SECURE_SYMLINKS |
                                               ARCHIVE_EXTRACT_SECURE_NODOTDOT |
                                               ARCHIVE_EXTRACT_SECURE_NOABSOLUTEPATHS);
    if (archive_read_open_filename(u->in, path, BLOCK) != ARCHIVE_OK)
        return fail(u, u->in, "the source as a tar or zip archive");
    for (int code; (code = archive_read_next_header(u->in, &entry)) != ARCHIVE_EOF;) {
        if (code < ARCHIVE_WARN)
            return fail(u, u->in, "the source");
        if (!extract_entry(u, entry))
            return false;
    }
    if (!u->entries)
        return diag_fail(u->diag, "the archive is empty");
    return archive_write_close(u->out) == ARCHIVE_OK || fail(u, u->out, "the source");
}

/* The secure flags work only on relative names, and a zip's names need a UTF-8 locale. */
static bool extract_in(const char *path, const char *dir, struct diag *d)
{
    int back = open(".", O_PATH | O_CLOEXEC);
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
    struct unpacker u = {archive_read_new(), archive_write_disk_new(), d, 0, 0};
    if (!u.in || !u.out)
        out_of_memory();
    bool ok = (chdir(dir) == 0 || diag_errno(d, "cannot enter %s", dir)) && extract_all(&u, path);
    archive_read_free(u.in);
    archive_write_free(u.out);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    if (back >= 0) {
        ok = (fchdir(back) == 0 || diag_errno(d, "cannot leave %s", dir)) && ok;
        close(back);
    }
    return ok;
}

static const char *top_folder(struct arena *a, const char *dir, strs names)
{
    const char *top = NULL;
    struct stat st;
    EACH (name, names) {
        if (**name == '.' || str_eq(*name, "__MACOSX") || str_eq(*name, "pax_global_header"))
            continue;
        if (top)
            return dir;
        top = path_join(a, dir, *name);
    }
    return top && lstat(top, &st) == 0 && S_ISDIR(st.st_mode) ? top : dir;
}

bool unpack_archive(struct arena *a, const char *path, const char *dir, struct diag *d)
{
    const char *temp = str_fmt(a, "%s.unpacked", dir);
    strs names;
    bool ok =
        fs_make_dirs(temp, d) && extract_in(path, temp, d) && fs_list(a, temp, &names, d) &&
        (rename(top_folder(a, temp, names), dir) == 0 || diag_errno(d, "cannot make %s", dir));
    tree_remove(temp, &(struct diag){.arena = a});
    return ok;
}
