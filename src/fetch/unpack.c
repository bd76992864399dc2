#include "fetch/unpack.h"

#include "util/fs.h"
#include "util/tree.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_ENTRIES = 1000000, MOST_GIBIBYTES = 16, MOST_GROWTH = 200 };
enum { LONGEST_NAME = 2048, MOST_LEVELS = 128, BLOCK = 65536 };
/* Past these, all of the archive is held to the limits before any more of it is written. */
enum { USUAL_ENTRIES = 10000, USUAL_BYTES = 256 << 20 };

struct unpacker {
    const char *path;
    struct archive *in, *out; /* `out` is NULL for a pass that only counts */
    struct diag *diag;
    int64_t packed, entries, bytes;
    bool surveyed;
    char previous[LONGEST_NAME + 1];
};

static bool fail(struct unpacker *u, struct archive *side, const char *name)
{
    return diag_fail(u->diag, "cannot unpack %s: %s", name,
                     str_or(archive_error_string(side), "the archive is damaged"));
}

static bool count_bytes(struct unpacker *u, int64_t more)
{
    const int64_t gibibyte = 1 << 30;
    if (more < 0 || more > MOST_GIBIBYTES * gibibyte - u->bytes)
        return diag_fail(u->diag, "the archive unpacks to more than the limit of %d GiB",
                         MOST_GIBIBYTES);
    u->bytes += more;
    return u->bytes <= gibibyte || u->bytes / MOST_GROWTH <= u->packed ||
           diag_fail(
               u->diag,
               "the archive unpacks to over 1 GiB, and to more than the limit of %d times its size",
               MOST_GROWTH);
}

/* A name also makes the folders on its way, unless the entry before it did. */
static bool count_name(struct unpacker *u, const char *name)
{
    size_t length = strlen(name), levels = 1;
    if (length > LONGEST_NAME)
        return diag_fail(u->diag,
                         "cannot unpack %.60s...: its name is longer than the limit of %d bytes",
                         name, LONGEST_NAME);
    bool same = true;
    for (size_t i = 0; i + 1 < length; i++) {
        same = same && (name[i] == u->previous[i] || (name[i] == '/' && !u->previous[i]));
        levels += name[i] == '/';
        u->entries += name[i] == '/' && !same;
    }
    strncpy(u->previous, name, LONGEST_NAME);
    if (levels > MOST_LEVELS)
        return diag_fail(u->diag,
                         "cannot unpack %.60s...: it lies deeper than the limit of %d folders",
                         name, MOST_LEVELS);
    return ++u->entries <= MOST_ENTRIES ||
           diag_fail(u->diag, "the archive has more than the limit of %d entries", MOST_ENTRIES);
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
static bool write_entry(struct unpacker *u, struct archive_entry *entry, const char *name)
{
    bool folder = archive_entry_filetype(entry) == AE_IFDIR;
    /* Sources have to be patched, built in and removed. */
    archive_entry_set_perm(entry, (archive_entry_perm(entry) & 0777) | (folder ? 0700 : 0600));
    if (archive_write_header(u->out, entry) != ARCHIVE_OK)
        return fail(u, u->out, name);
    if (!folder && !copy_data(u, name, archive_entry_size(entry) > 0))
        return false;
    return archive_write_finish_entry(u->out) == ARCHIVE_OK || fail(u, u->out, name);
}

static bool read_archive(struct unpacker *u);

static bool take_entry(struct unpacker *u, struct archive_entry *entry)
{
    const char *name = str_or(archive_entry_pathname(entry), "an entry");
    mode_t type = archive_entry_filetype(entry);
    if (!count_name(u, name) || !count_bytes(u, archive_entry_size(entry)))
        return false;
    if (type != AE_IFREG && type != AE_IFDIR && type != AE_IFLNK && !archive_entry_hardlink(entry))
        return diag_fail(u->diag, "cannot unpack %s: it is not a file, a folder or a link", name);
    if (!u->out)
        return true;
    if (!u->surveyed && (u->entries > USUAL_ENTRIES || u->bytes > USUAL_BYTES)) {
        if (!read_archive(&(struct unpacker){.path = u->path, .diag = u->diag}))
            return false;
        u->surveyed = true;
    }
    return write_entry(u, entry, name);
}

static bool take_entries(struct unpacker *u)
{
    struct archive_entry *entry;
    for (int code; (code = archive_read_next_header(u->in, &entry)) != ARCHIVE_EOF;) {
        if (code < ARCHIVE_WARN || code == ARCHIVE_RETRY)
            return fail(u, u->in, "the source");
        if (!take_entry(u, entry))
            return false;
    }
    return u->entries || diag_fail(u->diag, "the archive is empty");
}

static struct archive *or_abort(struct archive *made)
{
    if (!made)
        out_of_memory();
    return made;
}

static bool read_archive(struct unpacker *u)
{
    struct stat st;
    u->packed = stat(u->path, &st) == 0 ? st.st_size : 0;
    u->in = or_abort(archive_read_new());
    /* With every format on, a web page would be read as an mtree file. */
    archive_read_support_format_tar(u->in);
    archive_read_support_format_zip(u->in);
    archive_read_support_filter_all(u->in);
    bool ok = archive_read_open_filename(u->in, u->path, BLOCK) == ARCHIVE_OK
                  ? take_entries(u)
                  : fail(u, u->in, "the source as a tar or zip archive");
    archive_read_free(u->in);
    return ok;
}

static bool extract_here(const char *path, struct diag *d)
{
    struct unpacker u = {.path = path, .out = or_abort(archive_write_disk_new()), .diag = d};
    archive_write_disk_set_options(u.out, ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_SECURE_SYMLINKS |
                                              ARCHIVE_EXTRACT_SECURE_NODOTDOT |
                                              ARCHIVE_EXTRACT_SECURE_NOABSOLUTEPATHS);
    bool ok = read_archive(&u) &&
              (archive_write_close(u.out) == ARCHIVE_OK || fail(&u, u.out, "the source"));
    archive_write_free(u.out);
    return ok;
}

/* The secure flags work only on relative names, and a zip's names need a UTF-8 locale. */
static bool extract_in(const char *path, const char *dir, struct diag *d)
{
    int back = open(".", O_PATH | O_CLOEXEC);
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
    bool ok = (chdir(dir) == 0 || diag_errno(d, "cannot enter %s", dir)) && extract_here(path, d);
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
        tree_remove(temp, d) && fs_make_dirs(temp, d) && extract_in(path, temp, d) &&
        fs_list(a, temp, &names, d) &&
        (rename(top_folder(a, temp, names), dir) == 0 || diag_errno(d, "cannot make %s", dir));
    tree_remove(temp, &(struct diag){.arena = a});
    return ok;
}

void unpack_peek(const char *path, char *out, size_t size)
{
    struct archive *in = or_abort(archive_read_new());
    struct archive_entry *entry;
    archive_read_support_format_raw(in);
    archive_read_support_filter_gzip(in);
    bool open = archive_read_open_filename(in, path, BLOCK) == ARCHIVE_OK &&
                archive_read_next_header(in, &entry) == ARCHIVE_OK;
    la_ssize_t got = open ? archive_read_data(in, out, size - 1) : 0;
    out[got > 0 ? got : 0] = '\0';
    archive_read_free(in);
}
