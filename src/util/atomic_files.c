#include "util/atomic_files.h"

#include "util/fs.h"
#include "util/tree.h"

#include <stdio.h>
#include <unistd.h>

/* The working folder has two trees, each laid out as `top` is, and a link to one of them. */
#define OLD_TREE "old"
#define NEW_TREE "new"
#define NOW "now"

static const char *below(const char *top, const char *path)
{
    const char *rest = path + strlen(top);
    return rest + strspn(rest, "/");
}

static bool link_over(const char *path, const char *target, const char *folder, struct diag *d)
{
    const char *temp = path_join(d->arena, folder, "link");
    return (symlink(target, temp) == 0 && rename(temp, path) == 0) ||
           diag_errno(d, "cannot replace %s", path);
}

static const char *read_one(struct arena *a, const char *path, bool is_link)
{
    return is_link ? fs_link_target(a, path) : fs_read_or_null(a, path);
}

static bool write_one(const char *path, const char *text, bool is_link, struct diag *d)
{
    return is_link ? fs_replace_link(path, text, d)
                   : fs_replace_durably(path, text, strlen(text), d);
}

/* Fills the two trees, and adds the paths that are in them to `changing`. */
static bool prepare(const char *top, const char *folder, new_files list, bool are_links,
                    strs *changing, struct diag *d)
{
    struct arena *a = d->arena;
    EACH (file, list) {
        const char *old = read_one(a, file->path, are_links), *name = below(top, file->path);
        if (!file->text || str_eq(old, file->text))
            continue;
        if (old && !write_one(str_fmt(a, "%s/" OLD_TREE "/%s", folder, name), old, are_links, d))
            return false;
        if (!write_one(old ? str_fmt(a, "%s/" NEW_TREE "/%s", folder, name) : file->path,
                       file->text, are_links, d))
            return false;
        if (old)
            PUSH(a, *changing, file->path);
    }
    return true;
}

static bool switch_over(const char *top, const char *folder, struct new_contents contents,
                        struct diag *d)
{
    struct arena *a = d->arena;
    const char *now = path_join(a, folder, NOW);
    strs changing = {0};
    bool ok = atomic_files_settle(top, folder, d) &&
              prepare(top, folder, contents.links, true, &changing, d) &&
              prepare(top, folder, contents.files, false, &changing, d);
    if (ok && !changing.n)
        return true;
    /* Each file becomes a link that still shows the old text. Turning `now` then changes them all.
     */
    ok = ok && link_over(now, OLD_TREE, folder, d) && tree_flush(folder, d);
    EACH (path, changing)
        ok = ok && link_over(*path, path_join(a, now, below(top, *path)), folder, d) &&
             fs_flush(path_dir(a, *path), d);
    ok = ok && link_over(now, NEW_TREE, folder, d);
    /* The outcome stands either way, and the next call settles what this one cannot. */
    struct diag ignored = {.arena = a};
    if (fs_flush(folder, &ignored))
        atomic_files_settle(top, folder, &ignored);
    return ok;
}

bool atomic_files_replace(const char *top, const char *folder, struct new_contents contents,
                          struct diag *d)
{
    if (!switch_over(top, folder, contents, d))
        return false;
    EACH (file, contents.files)
        if (!file->text && unlink(file->path) == 0)
            rmdir(path_dir(d->arena, file->path));
    return true;
}

static bool make_plain(const char *top, const char *folder, const struct tree_entry *entry,
                       struct diag *d)
{
    struct arena *a = d->arena;
    const char *path = path_join(a, top, entry->path), *through = fs_link_target(a, path);
    bool is_link = S_ISLNK(entry->mode);
    if (!through ||
        !str_ends(through, str_fmt(a, "%s/" NOW "/%s", below(top, folder), entry->path)))
        return true;
    const char *text = read_one(a, through, is_link);
    return !text || (write_one(path, text, is_link, d) && fs_flush(path_dir(a, path), d));
}

bool atomic_files_settle(const char *top, const char *folder, struct diag *d)
{
    struct arena *a = d->arena;
    const char *old = path_join(a, folder, OLD_TREE);
    tree_entries entries = {0};
    if (fs_is_absent(folder))
        return true;
    if (!fs_is_absent(old) && !tree_list(a, old, &entries, d))
        return false;
    EACH (entry, entries)
        if (!S_ISDIR(entry->mode) && !make_plain(top, folder, entry, d))
            return false;
    return tree_remove(folder, d);
}
