#include "fetch/pack.h"

#include "util/fs.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

enum { BLOCK = 65536 };

static bool fail(struct archive *out, const char *path, struct diag *d)
{
    return diag_fail(d, "cannot pack %s: %s", path,
                     str_or(archive_error_string(out), "no reason given"));
}

static bool copy_in(struct archive *out, const struct pack_item *item, struct diag *d)
{
    const char *path = item->path;
    if (item->text)
        return archive_write_data(out, item->text, strlen(item->text)) >= 0 || fail(out, path, d);
    char chunk[BLOCK];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = -1;
    bool ok = true;
    while (ok && fd >= 0 && (got = read(fd, chunk, sizeof chunk)) > 0)
        ok = archive_write_data(out, chunk, (size_t)got) == got || fail(out, path, d);
    ok = ok && (got == 0 || diag_errno(d, "cannot read %s", path));
    if (fd >= 0)
        close(fd);
    return ok;
}

/* The sticky bit marks a folder that all may write to. */
static void make_plain(struct stat *st)
{
    mode_t mode = S_ISDIR(st->st_mode) && (st->st_mode & S_ISVTX)    ? 01777
                  : !S_ISREG(st->st_mode) || (st->st_mode & S_IXUSR) ? 0755
                                                                     : 0644;
    st->st_mode = (st->st_mode & S_IFMT) | mode;
    st->st_mtim = st->st_atim = st->st_ctim = (struct timespec){0};
}

static bool add_entry(struct archive *out, struct archive_entry_linkresolver *links,
                      const struct pack_item *item, bool plain, struct diag *d)
{
    const char *path = item->path;
    struct stat st;
    char target[PATH_MAX] = "";
    if (lstat(path, &st) != 0 ||
        (S_ISLNK(st.st_mode) && readlink(path, target, sizeof target - 1) < 0))
        return diag_errno(d, "cannot read %s", path);
    if (!S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode) && !S_ISLNK(st.st_mode))
        return diag_fail(d, "cannot pack %s: it is not a file, a folder or a link", path);
    struct archive_entry *entry = archive_entry_new(), *spare = NULL;
    if (!entry)
        out_of_memory();
    st.st_uid = st.st_gid = 0;
    if (item->text) {
        st.st_size = (off_t)strlen(item->text);
        st.st_nlink = 1;
    }
    if (plain)
        make_plain(&st);
    archive_entry_copy_stat(entry, &st);
    archive_entry_copy_pathname(entry, item->name);
    if (*target)
        archive_entry_copy_symlink(entry, target);
    if (S_ISREG(st.st_mode)) /* a hard link to a symbolic link would not be unpacked */
        archive_entry_linkify(links, &entry, &spare);
    bool ok = (archive_write_header(out, entry) == ARCHIVE_OK || fail(out, path, d)) &&
              (!S_ISREG(st.st_mode) || archive_entry_hardlink(entry) || copy_in(out, item, d));
    archive_entry_free(entry);
    return ok;
}

static bool pack(pack_items items, bool plain, const char *path, struct diag *d)
{
    struct archive *out = archive_write_new();
    struct archive_entry_linkresolver *links = archive_entry_linkresolver_new();
    if (!out || !links)
        out_of_memory();
    /* GNU's format keeps names as bytes, whatever the locale. */
    archive_write_set_format_gnutar(out);
    archive_entry_linkresolver_set_strategy(links, archive_format(out));
    bool ok = ((plain || archive_write_add_filter_zstd(out) >= ARCHIVE_WARN) &&
               archive_write_open_filename(out, path) == ARCHIVE_OK) ||
              fail(out, path, d);
    EACH (item, items)
        ok = ok && add_entry(out, links, item, plain, d);
    ok = ok && (archive_write_close(out) == ARCHIVE_OK || fail(out, path, d));
    archive_entry_linkresolver_free(links);
    archive_write_free(out);
    return ok;
}

bool pack_archive(struct arena *a, const char *dir, tree_entries entries, const struct map *texts,
                  const char *path, struct diag *d)
{
    pack_items items = {0};
    EACH (entry, entries)
        PUSH(a, items,
             {str_fmt(a, "%s/%s", path_base(dir), entry->path), path_join(a, dir, entry->path),
              map_get(texts, entry->path)});
    return pack(items, false, path, d);
}

bool pack_plainly(pack_items items, const char *path, struct diag *d)
{
    return pack(items, true, path, d);
}
