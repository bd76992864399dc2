#include "fetch/unpack.h"

#include "fetch/limits.h"
#include "util/crypto.h"
#include "util/fs.h"
#include "util/tree.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

enum { BLOCK = 65536 };
/* An install's files pass in chunks that fit in a CPU's cache, and are hashed there. They are
 * written in smaller pieces, for which the kernel finds pages more cheaply. */
enum { CHUNK = 256 << 10, WRITTEN = 32 << 10 };
/* Past these, all of the archive is held to the limits before any more of it is written. */
enum { USUAL_ENTRIES = 10000, USUAL_BYTES = 256 << 20 };

struct unpacker {
    struct arena *arena;
    const char *path, *noun;
    struct archive *in, *out; /* `out` is NULL for a pass that only counts */
    struct diag *diag;
    struct tally tally; /* of a source */
    bool surveyed;
    /* The rest is for an install. */
    struct unpacking *install;
    const char *dir;
    char *chunk;
    struct map names;     /* of the entries so far */
    bool has_overwritten; /* an entry may have changed a file that was seen before */
    const char *safe_dir; /* where the last entry went, if that was a file of its own */
};

static bool fail(struct unpacker *u, struct archive *side, const char *name)
{
    return diag_fail(u->diag, "cannot unpack %s: %s", name,
                     str_or(archive_error_string(side), "the archive is damaged"));
}

static bool copy_data(struct unpacker *u, const char *name, bool counted)
{
    const void *block;
    size_t size;
    la_int64_t offset;
    int code;
    while ((code = archive_read_data_block(u->in, &block, &size, &offset)) == ARCHIVE_OK) {
        if (!counted && !tally_bytes(&u->tally, (int64_t)size, u->diag))
            return false;
        if (archive_write_data_block(u->out, block, size, offset) != ARCHIVE_OK)
            return fail(u, u->out, name);
    }
    return code == ARCHIVE_EOF || fail(u, u->in, name);
}

/* Blocks of zeros become holes. */
static bool write_chunk(struct unpacker *u, size_t size, la_int64_t offset)
{
    for (size_t at = 0; at < size; at += WRITTEN) {
        const char *block = u->chunk + at;
        size_t length = size - at < WRITTEN ? size - at : WRITTEN;
        if ((*block || memcmp(block, block + 1, length - 1) != 0) &&
            archive_write_data_block(u->out, block, length, offset + (la_int64_t)at) != ARCHIVE_OK)
            return false;
    }
    return true;
}

static const char *name_below(struct arena *a, const char *name)
{
    return path_absolute(a, "/", name) + 1;
}

static bool copy_installed_file(struct unpacker *u, struct archive_entry *entry, const char *name)
{
    struct unpacking *how = u->install;
    struct sha256 *sum = sha256_begin();
    la_int64_t size = 0;
    la_ssize_t got;
    bool ok = true, is_plain = false;
    for (; ok && (got = archive_read_data(u->in, u->chunk, CHUNK)) > 0; size += got) {
        sha256_add(sum, u->chunk, (size_t)got);
        is_plain =
            got == archive_entry_size(entry) && how->is_plain(how->context, u->chunk, (size_t)got);
        ok = write_chunk(u, (size_t)got, size) || fail(u, u->out, name);
    }
    const char *digest = sha256_end(u->arena, sum), *key = name_below(u->arena, name);
    if (size == archive_entry_size(entry))
        map_put(u->arena, &how->digests, key, digest);
    if (is_plain)
        map_add(u->arena, &how->plain, key);
    return ok && (got == 0 || fail(u, u->in, name));
}

static bool is_a_file_of_its_own(struct archive_entry *entry)
{
    return archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry) &&
           !archive_entry_symlink(entry);
}

/* GNU tar writes one for a file that it is given twice. The file is there already. */
static bool links_to_itself(struct arena *a, struct archive_entry *entry, const char *name)
{
    const char *target = archive_entry_hardlink(entry);
    return target && str_eq(path_absolute(a, "/", str_fmt(a, "./%s", target)),
                            path_absolute(a, "/", str_fmt(a, "./%s", name)));
}

/* libarchive reports a refusal to write as a mere warning, so any warning is a failure. */
static bool write_entry(struct unpacker *u, struct archive_entry *entry, const char *name)
{
    bool folder = archive_entry_filetype(entry) == AE_IFDIR;
    if (links_to_itself(u->arena, entry, name))
        return true;
    /* Files have to be patched, built in or relocated, and removed. Who may read a source is for
     * the umask to say, since a build may copy it with its modes. */
    mode_t mode = (archive_entry_perm(entry) & 0777) | (folder ? 0700 : 0600);
    archive_entry_set_perm(entry, u->install ? mode : mode | (mode & S_IXUSR ? 0055 : 0044));
    if (archive_write_header(u->out, entry) != ARCHIVE_OK)
        return fail(u, u->out, name);
    if (u->install && is_a_file_of_its_own(entry)
            ? !copy_installed_file(u, entry, name)
            : !folder && !copy_data(u, name, u->install || archive_entry_size(entry) > 0))
        return false;
    return archive_write_finish_entry(u->out) == ARCHIVE_OK || fail(u, u->out, name);
}

static bool read_archive(struct unpacker *u);

static bool take_source_entry(struct unpacker *u, struct archive_entry *entry, const char *name)
{
    struct tally *t = &u->tally;
    if (!tally_name(t, name, u->diag) || !tally_bytes(t, archive_entry_size(entry), u->diag))
        return false;
    if (!u->out)
        return true;
    if (!u->surveyed && (t->entries > USUAL_ENTRIES || t->bytes > USUAL_BYTES)) {
        if (!read_archive(&(struct unpacker){.path = u->path, .noun = u->noun, .diag = u->diag}))
            return false;
        u->surveyed = true;
    }
    return write_entry(u, entry, name);
}

static const char *below_top(struct arena *a, const char *name)
{
    const char *rest = strchr(name, '/');
    return str_fmt(a, ".%s", str_or(rest, "/"));
}

/* libarchive walks down each path to refuse links. That is needless for a file beside the last. */
static void set_options(struct unpacker *u, const char *dir_of_file)
{
    bool is_safe = dir_of_file && str_eq(dir_of_file, u->safe_dir);
    u->safe_dir = dir_of_file;
    archive_write_disk_set_options(u->out, ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_SECURE_NODOTDOT |
                                               ARCHIVE_EXTRACT_SECURE_NOABSOLUTEPATHS |
                                               (is_safe ? 0 : ARCHIVE_EXTRACT_SECURE_SYMLINKS) |
                                               (u->install ? ARCHIVE_EXTRACT_PERM : 0));
}

static bool take_install_entry(struct unpacker *u, struct archive_entry *entry, const char *whole)
{
    struct arena *a = u->arena;
    const char *name = below_top(a, whole), *path = path_absolute(a, u->dir, name);
    EACH (reserved, u->install->reserved) {
        if (path_within(path, *reserved))
            return true;
        if (path_within(*reserved, path) && archive_entry_filetype(entry) != AE_IFDIR)
            return diag_fail(u->diag, "cannot unpack %s: it has to be a folder", whole);
    }
    bool is_new = map_add(a, &u->names, path);
    u->has_overwritten |= !is_new || (archive_entry_hardlink(entry) && archive_entry_size(entry));
    set_options(u, is_new && is_a_file_of_its_own(entry) ? path_dir(a, path) : NULL);
    archive_entry_copy_pathname(entry, name);
    if (archive_entry_hardlink(entry))
        archive_entry_copy_hardlink(entry, below_top(a, archive_entry_hardlink(entry)));
    return write_entry(u, entry, name);
}

static bool take_entries(struct unpacker *u)
{
    struct archive_entry *entry;
    bool empty = true;
    for (int code; (code = archive_read_next_header(u->in, &entry)) != ARCHIVE_EOF; empty = false) {
        if (code < ARCHIVE_WARN || code == ARCHIVE_RETRY)
            return fail(u, u->in, u->noun);
        const char *name = str_or(archive_entry_pathname(entry), "an entry");
        mode_t type = archive_entry_filetype(entry);
        if (type != AE_IFREG && type != AE_IFDIR && type != AE_IFLNK &&
            !archive_entry_hardlink(entry))
            return diag_fail(u->diag, "cannot unpack %s: it is not a file, a folder or a link",
                             name);
        if (!(u->install ? take_install_entry : take_source_entry)(u, entry, name))
            return false;
    }
    return !empty || diag_fail(u->diag, "the archive is empty");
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
    u->tally =
        (struct tally){.noun = "archive", .packed = stat(u->path, &st) == 0 ? st.st_size : 0};
    u->in = or_abort(archive_read_new());
    /* With every format on, a web page would be read as an mtree file. */
    archive_read_support_format_tar(u->in);
    archive_read_support_format_zip(u->in);
    archive_read_support_filter_all(u->in);
    bool ok = archive_read_open_filename(u->in, u->path, BLOCK) == ARCHIVE_OK
                  ? take_entries(u)
                  : fail(u, u->in, str_fmt(u->diag->arena, "%s as a tar or zip archive", u->noun));
    archive_read_free(u->in);
    return ok;
}

static bool extract_here(struct unpacker *u)
{
    u->out = or_abort(archive_write_disk_new());
    set_options(u, NULL);
    bool ok =
        read_archive(u) && (archive_write_close(u->out) == ARCHIVE_OK || fail(u, u->out, u->noun));
    archive_write_free(u->out);
    return ok;
}

/* The secure flags work only on relative names, and a zip's names need a UTF-8 locale. */
static bool extract_in(struct unpacker *u, const char *dir)
{
    struct diag *d = u->diag;
    int back = open(".", O_PATH | O_CLOEXEC);
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
    bool ok = (chdir(dir) == 0 || diag_errno(d, "cannot enter %s", dir)) && extract_here(u);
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
    const char *temp = aside_path(a, dir, ASIDE_UNPACKED);
    struct unpacker u = {.arena = a, .path = path, .noun = "the source", .diag = d};
    strs names;
    bool ok =
        tree_remove(temp, d) && fs_make_dirs(temp, d) && extract_in(&u, temp) &&
        fs_list(a, temp, &names, d) &&
        (rename(top_folder(a, temp, names), dir) == 0 || diag_errno(d, "cannot make %s", dir));
    tree_remove(temp, &(struct diag){.arena = a});
    return ok;
}

bool unpack_install(struct arena *a, const char *path, const char *dir, struct unpacking *how,
                    struct diag *d)
{
    struct unpacker u = {.arena = a,
                         .path = path,
                         .noun = "the cache's archive",
                         .diag = d,
                         .install = how,
                         .dir = dir,
                         .chunk = arena_alloc(a, CHUNK)};
    bool ok = fs_make_dirs(dir, d) && extract_in(&u, dir);
    if (u.has_overwritten)
        how->digests = how->plain = (struct map){0};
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
