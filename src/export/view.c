#include "export/view.h"

#include "export/launchers.h"
#include "export/links.h"
#include "export/python.h"
#include "graph/prefix.h"
#include "modules/publish_change.h"
#include "store/lifecycle.h"
#include "store/profiles.h"
#include "store/views.h"
#include "util/fs.h"
#include "util/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define LOCK_FILE "lock"
/* After a tree's name, the folder of the files that were made for it. */
#define OWN_FILES ".own"

struct view {
    struct arena *arena;
    struct diag *diag;
    const char *path;
    const char *trees;   /* the hidden folder, in which each tree has a number */
    const char *current; /* the name of the tree that it leads to, or NULL */
    strs roots;
    unsigned follows;
};

/* Fails unless what is there is a view, an empty folder or nothing. */
static bool find_current(struct view *v)
{
    struct arena *a = v->arena;
    const char *target = fs_link_target(a, v->path);
    strs names;
    v->current = NULL;
    if (target) {
        if (str_eq(path_dir(a, target), path_base(v->trees))) {
            v->current = path_base(target);
            return true;
        }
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
        const char *number = str_ndup(v->arena, *name, strcspn(*name, "."));
        if (str_eq(number, v->current) || str_eq(*name, LOCK_FILE))
            continue;
        if (str_eq(*name + strlen(number), OWN_FILES))
            tree_remove(tree, &(struct diag){.arena = v->arena});
        else if (!links_remove(tree))
            diag_warn(v->diag, "%s stays, since it holds files that are not the view's", tree);
    }
}

static bool swap_in(struct view *v, const char *tree)
{
    struct arena *a = v->arena;
    const char *link = path_join(a, tree, VIEW_TREES_ENDING);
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
    if (!find_current(v) || !fs_list(a, v->trees, &names, v->diag))
        return false;
    EACH (name, names)
        if (strtoul(*name, NULL, 10) > last)
            last = strtoul(*name, NULL, 10);
    const char *tree = str_fmt(a, "%s/%lu", v->trees, last + 1);
    if (mkdir(tree, 0777) != 0)
        return diag_errno(v->diag, "cannot make %s", tree);
    const char *own = str_fmt(a, "%s" OWN_FILES, tree);
    if (!python_adopt_programs(a, plan, v->path, own, v->diag) ||
        !launchers_add(a, plan, v->path, own, v->diag) || !links_make(plan, tree, v->diag) ||
        !swap_in(v, tree)) {
        links_remove(tree);
        tree_remove(own, &(struct diag){.arena = a});
        return false;
    }
    remove_older(v, names);
    return true;
}

static struct owner owner_of(const struct view *v)
{
    return (struct owner){
        .kind = OWNER_VIEW, .path = v->path, .follows = v->follows, .host = fs_host_name()};
}

/* Until the links have moved, both the old installs and the new are in use. */
static bool note_coming(void *context, struct store *store, struct profiles *p, struct diag *d)
{
    const struct view *v = context;
    struct profile *profile = profiles_get(p, owner_of(v));
    EACH (hash, v->roots)
        if (!store_get(store, *hash))
            return diag_fail(d, "/%.*s has just been removed", SHORT_HASH, *hash);
    profile->pending = hashes_with(p->arena, profile->pending, v->roots);
    p->is_unsettled = true;
    return true;
}

static bool note_made(void *context, struct store *store, struct profiles *p, struct diag *d)
{
    const struct view *v = context;
    struct profile *profile = profiles_get(p, owner_of(v));
    bool is_news = !profile_is_live(profile) ||
                   !hashes_equal(roots_all(store->arena, profile->roots), v->roots) ||
                   profile->owner.follows != v->follows;
    (void)store;
    (void)d;
    profile->owner = owner_of(v);
    if (is_news)
        profile_advance(p, profile, v->roots, (replacements){0}, DEPARTURE_FORGOTTEN);
    profile->pending = (strs){0};
    p->is_unsettled = true;
    return true;
}

/* If it has been given yet another generation meanwhile, it has not caught up with that. */
static bool note_caught_up(void *context, struct store *store, struct profiles *p, struct diag *d)
{
    const struct view *v = context;
    struct profile *profile = profiles_get(p, owner_of(v));
    (void)store;
    (void)d;
    profile->pending =
        hashes_equal(roots_all(store->arena, profile->roots), v->roots) ? (strs){0} : v->roots;
    p->is_unsettled = true;
    return true;
}

/* Two runs for one view take turns. Where there are no locks, one run at a time still works. */
static int lock_view(const struct view *v)
{
    const char *file = path_join(v->arena, v->trees, LOCK_FILE);
    if (!fs_make_dirs(v->trees, v->diag))
        return -1;
    int fd = open(file, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        diag_errno(v->diag, "cannot write %s", file);
    else
        flock(fd, LOCK_EX);
    return fd;
}

static bool locate(struct view *v, const char *dir)
{
    if (!*dir)
        return diag_input(v->diag, "a view needs the name of a folder");
    v->path = owner_path(v->arena, path_absolute(v->arena, NULL, dir));
    v->trees = view_trees_path(v->arena, v->path);
    return find_current(v);
}

/* A user who cannot write the site's root may still have a view of it. */
static bool make_locked(struct publisher *pub, struct view *v, links plan)
{
    struct diag *d = v->diag;
    int fd = lock_view(v);
    if (fd < 0)
        return false;
    if (!pub->is_in_store)
        diag_warn(d, "you cannot write to %s, so its `gc` will not know of this view",
                  pub->store->root);
    bool ok = pub->is_in_store ? publish_change(pub, (struct profiles_edit){note_coming, v}, d) &&
                                     replace(v, plan) &&
                                     publish_change(pub, (struct profiles_edit){note_made, v}, d)
                               : replace(v, plan);
    close(fd);
    return ok;
}

bool view_make(struct publisher *pub, const char *dir, nodes roots, const struct profile *stack,
               struct view_summary *out, struct diag *d)
{
    struct arena *a = pub->arena;
    struct view v = {.arena = a,
                     .diag = d,
                     .roots = hashes_of(a, roots),
                     .follows = stack && profile_is_live(stack) ? stack->id : 0};
    struct graph graph = graph_from_roots(a, roots);
    struct lock lock = {0};
    links plan = {0};
    bool ok = locate(&v, dir) &&
              (!store_is_writable(pub->store) || publisher_stay(pub, LOCK_SHARED, &lock, d)) &&
              links_plan(a, &graph, &plan, d) && make_locked(pub, &v, plan);
    publisher_leave(pub, &lock);
    *out = (struct view_summary){.path = v.path};
    EACH (node, graph.all)
        if (!(*node)->external)
            PUSH(a, out->installs, *node);
    EACH (link, plan)
        out->links += link->target != NULL;
    return ok;
}

static bool note_removed(void *context, struct store *store, struct profiles *p, struct diag *d)
{
    (void)store;
    (void)d;
    profile_retire(p, profiles_get(p, owner_of(context)), DEPARTURE_FORGOTTEN);
    return true;
}

static bool remove_files(struct view *v)
{
    strs names = {0};
    if (v->current && unlink(v->path) != 0)
        return diag_errno(v->diag, "cannot remove %s", v->path);
    v->current = NULL;
    if (!fs_is_absent(v->trees) && !fs_list(v->arena, v->trees, &names, v->diag))
        return false;
    remove_older(v, names);
    unlink(path_join(v->arena, v->trees, LOCK_FILE));
    rmdir(v->trees);
    return true;
}

bool view_remove(struct publisher *pub, const char *dir, struct diag *d)
{
    struct view v = {.arena = pub->arena, .diag = d};
    const struct profiles *p;
    bool is_view = locate(&v, dir);
    if (!v.path || !store_need_profiles(pub->store, &p, d))
        return false;
    const struct profile *known = profiles_find(p, owner_of(&v));
    if (!known || !profile_holds_any(known))
        return is_view && v.current ? remove_files(&v)
                                    : diag_input(d, "there is no view %s", v.path);
    diag_clear(d);
    return remove_files(&v) && publish_change(pub, (struct profiles_edit){note_removed, &v}, d);
}

static bool remake_view(struct publisher *pub, struct view *v)
{
    struct arena *a = v->arena;
    nodes roots = {0};
    links plan = {0};
    store_forget(pub->store);
    v->roots = roots_all(a, profiles_find(store_profiles(pub->store), owner_of(v))->roots);
    EACH (hash, v->roots) {
        if (!store_get(pub->store, *hash))
            return diag_fail(v->diag, "/%.*s is gone", SHORT_HASH, *hash);
        PUSH(a, roots, store_get(pub->store, *hash));
    }
    store_sort(roots);
    struct graph graph = graph_from_roots(a, roots);
    return links_plan(a, &graph, &plan, v->diag) && replace(v, plan) &&
           publish_change(pub, (struct profiles_edit){note_caught_up, v}, v->diag);
}

static bool catch_up(struct publisher *pub, const char *path, struct diag *d)
{
    struct view v = {.arena = pub->arena, .diag = d};
    struct lock lock = {0};
    if (!locate(&v, path))
        return false;
    if (!v.current)
        return diag_fail(d, "it is not to be seen from here");
    int fd = publisher_stay(pub, LOCK_SHARED, &lock, d) ? lock_view(&v) : -1;
    bool ok = fd >= 0 && remake_view(pub, &v);
    if (fd >= 0)
        close(fd);
    publisher_leave(pub, &lock);
    return ok;
}

static bool uses_any(struct store *store, const struct profile *view, nodes installs)
{
    struct reach used = installs.n ? reach_of(store, roots_all(store->arena, view->roots), false)
                                   : (struct reach){0};
    EACH (node, installs)
        if (map_get(&used.hashes, (*node)->hash))
            return true;
    return false;
}

void views_catch_up(struct publisher *pub, nodes remade, struct diag *d)
{
    struct arena *a = pub->arena;
    profile_list all = store_profiles(pub->store)->all;
    EACH (each, all) {
        const struct owner *view = &(*each)->owner;
        struct diag why = {.arena = a};
        if (view->kind != OWNER_VIEW || !profile_is_live(*each) ||
            !((*each)->pending.n || uses_any(pub->store, *each, remade)) ||
            owner_has_lapsed(a, view) || !store_is_writable(pub->store))
            continue;
        if (catch_up(pub, view->path, &why))
            observer_notice(pub->observer, str_fmt(a, "the view %s has followed", view->path));
        else
            diag_warn(d, "the view %s stays as it was: %s; `hpcpkg module refresh` tries again",
                      view->path, diag_line(&why));
    }
}
