#include "export/view.h"

#include "export/links.h"
#include "store/wanting.h"
#include "util/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

/* The number is the version of the format. */
#define TREES_ENDING ".hpcpkg-view-1"
#define LOCK_FILE "lock"

struct view {
    struct arena *arena;
    struct diag *diag;
    const char *path;
    const char *trees;   /* the hidden folder, in which each tree has a number */
    const char *current; /* the name of the tree that it leads to, or NULL */
};

/* Fails unless what is there is a view, an empty folder or nothing. */
static bool look(struct view *v)
{
    struct arena *a = v->arena;
    char target[PATH_MAX] = "";
    strs names;
    v->current = NULL;
    if (readlink(v->path, target, sizeof target - 1) > 0) {
        if (str_eq(path_dir(a, target), path_base(v->trees)))
            return (v->current = str_dup(a, path_base(target)));
    } else if (fs_is_absent(v->path) ||
               (fs_list(a, v->path, &names, &(struct diag){.arena = a}) && !names.n)) {
        return true;
    }
    diag_input(v->diag, "%s is there already, and is not a view", v->path);
    return diag_hint(v->diag, "name another folder, or move this one away");
}

/* The last tree stays for a program that is in the middle of a path, and for a node whose NFS
 * client still has the old link. */
static void remove_older(const struct view *v, strs names)
{
    EACH (name, names) {
        const char *tree = path_join(v->arena, v->trees, *name);
        if (!str_eq(*name, v->current) && !str_eq(*name, LOCK_FILE) && !links_remove(tree))
            diag_warn(v->diag, "%s stays, since it holds files that are not the view's", tree);
    }
}

static bool swap_in(struct view *v, const char *tree)
{
    struct arena *a = v->arena;
    const char *link = path_join(a, tree, TREES_ENDING);
    const char *target = path_join(a, path_base(v->trees), path_base(tree));
    if (!v->current && rmdir(v->path) != 0 && errno != ENOENT)
        return diag_errno(v->diag, "cannot replace %s", v->path);
    if (symlink(target, link) == 0 && rename(link, v->path) == 0)
        return true;
    diag_errno(v->diag, "cannot replace %s", v->path);
    unlink(link);
    return false;
}

static bool replace(struct view *v, links plan)
{
    struct arena *a = v->arena;
    unsigned long last = 0;
    strs names;
    if (!look(v) || !fs_list(a, v->trees, &names, v->diag))
        return false;
    EACH (name, names)
        if (strtoul(*name, NULL, 10) > last)
            last = strtoul(*name, NULL, 10);
    const char *tree = str_fmt(a, "%s/%lu", v->trees, last + 1);
    if (mkdir(tree, 0777) != 0)
        return diag_errno(v->diag, "cannot make %s", tree);
    if (!links_make(plan, tree, v->diag) || !swap_in(v, tree)) {
        links_remove(tree);
        return false;
    }
    remove_older(v, names);
    return true;
}

/* A user who cannot write the site's root may still have a view of it. */
static bool enter_store(struct installer *in, const struct view *v, struct lock *lock,
                        struct wanter *by)
{
    *by = (struct wanter){WANTER_VIEW, v->path};
    if (faccessat(AT_FDCWD, in->store->root, W_OK, AT_EACCESS) == 0 || errno == ENOENT)
        return install_enter_store(in, LOCK_SHARED, lock, v->diag);
    diag_warn(v->diag, "you cannot write to %s, so its `gc` will not know of this view",
              in->store->root);
    *by = (struct wanter){0};
    return true;
}

static bool are_still_there(struct store *store, nodes roots, struct diag *d)
{
    EACH (root, roots)
        if (!store_get(store, (*root)->hash))
            return diag_fail(d, "%s has just been removed", node_id(d->arena, *root));
    return true;
}

/* Two runs for one view take turns. */
static bool replace_in_turn(struct view *v, struct store *store, struct wanter by, nodes roots,
                            links plan)
{
    struct diag *d = v->diag;
    const char *file = path_join(v->arena, v->trees, LOCK_FILE);
    if (!fs_make_dirs(v->trees, d))
        return false;
    int fd = open(file, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return diag_errno(d, "cannot write %s", file);
    flock(fd, LOCK_EX); /* where there are no locks, one run at a time still works */
    bool ok = wanting_record(store, by, roots, WANT_ALSO, d) && replace(v, plan) &&
              wanting_record(store, by, roots, WANT_ONLY, d);
    close(fd);
    return ok;
}

static bool locate(struct view *v, const char *dir)
{
    struct arena *a = v->arena;
    const char *path = path_absolute(a, NULL, dir), *above = path_dir(a, path);
    if (!*dir)
        return diag_input(v->diag, "a view needs the name of a folder");
    v->path = path_join(a, str_or(path_real(a, above), above), path_base(path));
    v->trees = path_join(a, path_dir(a, v->path), str_fmt(a, ".%s" TREES_ENDING, path_base(path)));
    return look(v);
}

bool view_make(struct installer *in, const char *dir, nodes roots, struct view_summary *out,
               struct diag *d)
{
    struct arena *a = in->arena;
    struct view v = {.arena = a, .diag = d};
    struct graph graph = graph_from_roots(a, roots);
    struct lock lock = {0};
    struct wanter by;
    links plan = {0};
    bool ok = locate(&v, dir) && enter_store(in, &v, &lock, &by) &&
              are_still_there(in->store, roots, d) && links_plan(a, &graph, &plan, d) &&
              replace_in_turn(&v, in->store, by, roots, plan);
    lock_release(&lock);
    *out = (struct view_summary){.path = v.path};
    EACH (node, graph.all)
        if (!(*node)->external)
            PUSH(a, out->installs, *node);
    EACH (link, plan)
        out->links += link->target != NULL;
    return ok;
}
