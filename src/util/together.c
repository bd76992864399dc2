#include "util/together.h"

#include "util/fs.h"
#include "util/tree.h"

#include <stdio.h>
#include <unistd.h>

/* The folder has two trees, laid out as the top is, and a link to one of them. */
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

static bool write_in(const char *folder, const char *tree, const char *name, const char *text,
                     struct diag *d)
{
    return fs_replace_durably(str_fmt(d->arena, "%s/%s/%s", folder, tree, name), text, strlen(text),
                              d);
}

static bool switch_over(const char *top, const char *folder, new_files files, struct diag *d)
{
    struct arena *a = d->arena;
    const char *now = path_join(a, folder, NOW);
    strs changing = {0};
    bool ok = together_settle(top, folder, d);
    EACH (file, files) {
        if (!file->text)
            continue;
        const char *old = fs_read_or_null(a, file->path), *name = below(top, file->path);
        if (!old) {
            ok = ok && fs_replace_durably(file->path, file->text, strlen(file->text), d);
        } else if (!str_eq(old, file->text)) {
            ok = ok && write_in(folder, OLD_TREE, name, old, d) &&
                 write_in(folder, NEW_TREE, name, file->text, d);
            PUSH(a, changing, file->path);
        }
    }
    if (ok && !changing.n)
        return true;
    ok = ok && link_over(now, OLD_TREE, folder, d) && tree_flush(folder, d);
    EACH (path, changing)
        ok = ok && link_over(*path, path_join(a, now, below(top, *path)), folder, d) &&
             fs_flush(path_dir(a, *path), d);
    ok = ok && link_over(now, NEW_TREE, folder, d);
    /* The outcome stands either way, and the next call settles what this one cannot. */
    struct diag ignored = {.arena = a};
    if (fs_flush(folder, &ignored))
        together_settle(top, folder, &ignored);
    return ok;
}

bool together_replace(const char *top, const char *folder, new_files files, struct diag *d)
{
    if (!switch_over(top, folder, files, d))
        return false;
    EACH (file, files)
        if (!file->text && unlink(file->path) == 0)
            rmdir(path_dir(d->arena, file->path));
    return true;
}

static bool make_plain(const char *path, struct diag *d)
{
    struct stat st;
    const char *text = fs_read_or_null(d->arena, path);
    return !text || lstat(path, &st) != 0 || !S_ISLNK(st.st_mode) ||
           (fs_replace_durably(path, text, strlen(text), d) &&
            fs_flush(path_dir(d->arena, path), d));
}

bool together_settle(const char *top, const char *folder, struct diag *d)
{
    struct arena *a = d->arena;
    const char *old = path_join(a, folder, OLD_TREE);
    tree_entries entries = {0};
    if (fs_is_absent(folder))
        return true;
    if (!fs_is_absent(old) && !tree_list(a, old, &entries, d))
        return false;
    EACH (entry, entries)
        if (S_ISREG(entry->mode) && !make_plain(path_join(a, top, entry->path), d))
            return false;
    return tree_remove(folder, d);
}
