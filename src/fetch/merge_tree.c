#include "fetch/merge_tree.h"

#include "util/fs.h"

#include <stdio.h>

struct graft {
    struct arena *arena;
    const char *top; /* with no link on its way */
    bool keeps;
    struct diag *diag;
};

/* Sets *real to the folder that `path` leads to. Its parent is known to be inside. */
static bool enter(const struct graft *g, const char *path, const char **real)
{
    const char *shown = path + strlen(g->top) + 1;
    struct stat st;
    if (lstat(path, &st) != 0 && !fs_make_dirs(path, g->diag))
        return false;
    *real = path_real(g->arena, path);
    if (!*real || !path_within(*real, g->top))
        return diag_fail(g->diag, "`%s` leads outside the source folder, so nothing is put there",
                         shown);
    return fs_is_dir(*real) || diag_fail(g->diag, "the source's `%s` is not a folder", shown);
}

static bool move_contents(const struct graft *g, const char *from, const char *to)
{
    strs names;
    if (!fs_list(g->arena, from, &names, g->diag))
        return false;
    EACH (name, names) {
        const char *old = path_join(g->arena, from, *name), *new = path_join(g->arena, to, *name);
        struct stat st;
        bool taken = lstat(new, &st) == 0,
             merges = taken && lstat(old, &st) == 0 && S_ISDIR(st.st_mode);
        if (merges && !(enter(g, new, &new) && move_contents(g, old, new)))
            return false;
        if (!merges && !(taken && g->keeps) && rename(old, new) != 0)
            return diag_errno(g->diag, "cannot make %s", new);
    }
    return true;
}

bool merge_tree_into(struct arena *a, const char *from, const char *top, const char *into,
                     bool keeps, struct diag *d)
{
    const struct graft g = {a, path_real(a, top), keeps, d};
    const char *dir = g.top;
    if (!dir)
        return diag_errno(d, "cannot find %s", top);
    strs parts = str_split(a, into, "/");
    EACH (part, parts)
        if (!enter(&g, path_join(a, dir, *part), &dir))
            return false;
    return move_contents(&g, from, dir);
}
