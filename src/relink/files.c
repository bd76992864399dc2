#include "relink/files.h"

#include "cache/relocate.h"
#include "elf/elf.h"
#include "fetch/archive_reader.h"
#include "graph/prefix.h"
#include "relink/check.h"
#include "store/paths.h"
#include "util/fs.h"
#include "util/tree.h"

#include <fcntl.h>
#include <unistd.h>

/* Files are writable until finish_modes, and those with several names keep them. */
static bool copy_entry(struct arena *a, const char *from, const char *to,
                       const struct tree_entry *entry, struct map *by_inode, struct diag *d)
{
    const char *first = map_get_bytes(by_inode, &entry->inode, sizeof entry->inode);
    struct stat st;
    if (S_ISDIR(entry->mode))
        return fs_make_dirs(to, d);
    if (S_ISLNK(entry->mode))
        return tree_copy(from, to, d);
    if (first)
        return link(first, to) == 0 || diag_errno(d, "cannot make %s", to);
    map_put_bytes(a, by_inode, &entry->inode, sizeof entry->inode, to);
    return fs_copy(from, to, 0600, d) &&
           ((stat(from, &st) == 0 &&
             utimensat(AT_FDCWD, to, (struct timespec[]){st.st_atim, st.st_mtim}, 0) == 0) ||
            diag_errno(d, "cannot copy %s", from));
}

static bool has_same_owners(const char *x, const char *y)
{
    struct stat one, other;
    return stat(x, &one) == 0 && stat(y, &other) == 0 && one.st_uid == other.st_uid &&
           one.st_gid == other.st_gid;
}

static bool finish_modes(struct arena *a, const char *old, const char *new, tree_entries entries,
                         struct diag *d)
{
    for (size_t i = entries.n; i-- > 0;) {
        const struct tree_entry *entry = &entries.at[i];
        const char *path = path_join(a, new, entry->path);
        if (S_ISREG(entry->mode) && (entry->mode & (S_ISUID | S_ISGID)) &&
            !has_same_owners(path, path_join(a, old, entry->path)))
            return diag_fail(d, "%s would run as another user or group", entry->path);
        if (!S_ISLNK(entry->mode) && chmod(path, entry->mode & 07777) != 0)
            return diag_errno(d, "cannot set the mode of %s", path);
    }
    return true;
}

static bool mentions(struct elf_span file, const char *text)
{
    const char *end = file.bytes + file.size;
    for (const char *at = file.bytes;
         at && (at = memmem(at, (size_t)(end - at), text, strlen(text))); at++)
        if (elf_is_loaded(file.bytes, file.size, (size_t)(at - file.bytes)))
            return true;
    return false;
}

/* A path may be compressed, or put together at run time. */
static bool check_no_trace(struct arena *a, const char *prefix, tree_entries entries, strs traces,
                           struct diag *d)
{
    EACH (entry, entries) {
        struct elf_span file = S_ISREG(entry->mode) ? elf_map(path_join(a, prefix, entry->path))
                                                    : (struct elf_span){0};
        size_t open = file.size ? checksummed_start(file.bytes, file.size) : 0;
        bool found =
            open < file.size && checksummed_holds(file.bytes + open, file.size - open, traces);
        EACH (trace, traces)
            found = found || mentions(file, *trace);
        elf_unmap(file);
        if (found)
            return diag_fail(d, "%s names an old prefix in a way that cannot be changed",
                             entry->path);
    }
    return true;
}

bool relink_files(struct arena *a, const struct node *from, const struct node *node, struct diag *d)
{
    const char *old = from->install.prefix, *new = node->install.prefix;
    struct relocation how = {.own = path_base(old)};
    struct map by_inode = {0};
    tree_entries all, entries = {0};
    strs traces = STRS(a, old), checksummed = {0};
    successions changes = relink_changes(a, from, node);
    EACH (each, changes)
        PUSH(a, traces, each->replaced->hash);
    PUSH(a, changes, {from, node, NULL});
    EACH (each, changes) {
        const char *dir = path_dir(a, each->replaced->install.prefix);
        if (!strs_has(how.from, dir)) {
            PUSH(a, how.from, dir);
            strs_add_once(a, &how.from, path_real_or_same(a, dir));
        }
        PUSH(a, how.moved, path_base(each->replaced->install.prefix));
        map_put(a, &how.places, each->replaced->hash, each->successor->install.prefix);
    }
    PUSH(a, how.from, ".."); /* as in an RPATH that starts from $ORIGIN */
    bool ok = tree_list(a, old, &all, d);
    EACH (entry, all)
        if (!path_within(entry->path, PREFIX_META))
            PUSH(a, entries, *entry);
    EACH (entry, entries)
        ok = ok && copy_entry(a, path_join(a, old, entry->path), path_join(a, new, entry->path),
                              entry, &by_inode, d);
    return ok && relocate(new, how, &checksummed, d) &&
           check_no_trace(a, new, entries, traces, d) && finish_modes(a, old, new, entries, d);
}
