#include "fetch/merge_tree.h"

#include "util/fs.h"

#include <stdio.h>

struct merge {
    struct arena *arena;
    const char *top; /* with no link on its way */
    bool keeps_existing;
    struct diag *diag;
};

/* Sets *real to the folder that `path` leads to. Its parent is known to be inside. */
static bool enter(const struct merge *m, const char *path, const char **real)
{
    const char *shown = path + strlen(m->top) + 1;
    struct stat st;
    if (lstat(path, &st) != 0 && !fs_make_dirs(path, m->diag))
        return false;
    *real = path_real(m->arena, path);
    if (!*real || !path_within(*real, m->top))
        return diag_fail(m->diag, "`%s` leads outside the source folder, so nothing is put there",
                         shown);
    return fs_is_dir(*real) || diag_fail(m->diag, "the source's `%s` is not a folder", shown);
}

static bool move_contents(const struct merge *m, const char *from, const char *to)
{
    strs names;
    if (!fs_list(m->arena, from, &names, m->diag))
        return false;
    EACH (name, names) {
        const char *old = path_join(m->arena, from, *name), *new = path_join(m->arena, to, *name);
        struct stat st;
        bool taken = lstat(new, &st) == 0,
             merges = taken && lstat(old, &st) == 0 && S_ISDIR(st.st_mode);
        if (merges && !(enter(m, new, &new) && move_contents(m, old, new)))
            return false;
        if (!merges && !(taken && m->keeps_existing) && rename(old, new) != 0)
            return diag_errno(m->diag, "cannot make %s", new);
    }
    return true;
}

bool merge_tree_into(struct arena *a, const char *from, const char *top, const char *into,
                     bool keeps_existing, struct diag *d)
{
    const struct merge m = {a, path_real(a, top), keeps_existing, d};
    const char *dir = m.top;
    if (!dir)
        return diag_errno(d, "cannot find %s", top);
    strs parts = str_split(a, into, "/");
    EACH (part, parts)
        if (!enter(&m, path_join(a, dir, *part), &dir))
            return false;
    return move_contents(&m, from, dir);
}
