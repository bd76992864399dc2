#include "export/links.h"

#include "export/python.h"
#include "graph/prefix.h"
#include "util/crypto.h"
#include "util/fs.h"
#include "util/tree.h"

#include <limits.h>
#include <unistd.h>

enum { MOST_PATHS = 10 };

/* The paths that two installs both have. */
struct overlap {
    const struct node *kept, *other;
    strs paths;
};
typedef VEC(struct overlap) overlaps;

struct planner {
    struct arena *arena;
    struct diag *diag;
    struct map needed; /* the installs that are there not just for a compiler's sake */
    links plan;
    overlaps clashes, copies, yielded, strays;
};

static void note(struct arena *a, overlaps *list, const struct node *kept, const struct node *other,
                 const char *path)
{
    EACH (each, *list)
        if (each->kept == kept && each->other == other) {
            PUSH(a, each->paths, path);
            return;
        }
    PUSH(a, *list, {kept, other, STRS(a, path)});
}

static const char *file_of(struct arena *a, const struct node *node, const char *path)
{
    return path_join(a, node->install.prefix, path);
}

/* A link to a folder counts as one, unless it leads back up and so has no end. */
static bool can_merge(struct arena *a, const char *path)
{
    const char *real = path_real(a, path), *above = path_real(a, path_dir(a, path));
    return real && above && fs_is_dir(real) && !path_within(above, real);
}

static bool have_same_contents(struct arena *a, const char *x, const char *y)
{
    struct diag unreadable = {.arena = a};
    struct stat first, second;
    const char *sums[2];
    if (stat(x, &first) != 0 || stat(y, &second) != 0 || !S_ISREG(first.st_mode) ||
        !S_ISREG(second.st_mode))
        return fs_link_target(a, x) && str_eq(fs_link_target(a, x), fs_link_target(a, y)) &&
               fs_exists(x) == fs_exists(y) && fs_is_dir(x) == fs_is_dir(y);
    return first.st_size == second.st_size && sha256_file(a, x, &sums[0], &unreadable) &&
           sha256_file(a, y, &sums[1], &unreadable) && str_eq(sums[0], sums[1]);
}

static void give_way(struct planner *p, const struct node *kept, const struct node *other,
                     const char *path)
{
    struct arena *a = p->arena;
    const char *first = file_of(a, kept, path), *second = file_of(a, other, path);
    if (path_real(a, first) && str_eq(path_real(a, first), path_real(a, second)))
        return;
    if (!have_same_contents(a, first, second))
        note(a, map_get(&p->needed, other->hash) ? &p->clashes : &p->yielded, kept, other, path);
    else if (!str_eq(path, PYTHON_ENVIRONMENT))
        note(a, &p->copies, kept, other, path);
}

/* Each package's list of its own manuals or Perl modules. No one of them is right for a view. */
static bool is_own_index(const char *path)
{
    return str_eq(path, "share/info/dir") || str_eq(path, "info/dir") ||
           str_eq(path_base(path), "perllocal.pod");
}

static bool merge_folder(struct planner *p, const char *path, nodes owners);

/* Every one of `owners` has something at `path`. */
static bool place(struct planner *p, const char *path, nodes owners)
{
    struct arena *a = p->arena;
    const char *first = file_of(a, owners.at[0], path);
    enum python_file kind = owners.n > 1 ? python_file_kind(a, path, owners) : PYTHON_PACKAGES_OWN;
    for (size_t i = 1; kind == PYTHON_STRAY && i < owners.n; i++)
        note(a, &p->strays, owners.at[0], owners.at[i], path);
    owners.n = kind == PYTHON_PACKAGES_OWN ? owners.n : 1;
    bool is_folder = can_merge(a, first) && (owners.n > 1 || !fs_link_target(a, first));
    nodes merged = {0};
    EACH (owner, owners) {
        if (is_folder && can_merge(a, file_of(a, *owner, path)))
            PUSH(a, merged, *owner);
        else if (owner != owners.at)
            give_way(p, owners.at[0], *owner, path);
    }
    PUSH(a, p->plan, {path, is_folder ? NULL : first, owners.at[0]});
    return !is_folder || merge_folder(p, path, merged);
}

static bool merge_folder(struct planner *p, const char *path, nodes owners)
{
    struct arena *a = p->arena;
    struct map by_name = {0};
    strs all = {0}, names;
    EACH (owner, owners) {
        if (!fs_list(a, file_of(a, *owner, path), &names, p->diag))
            return false;
        EACH (name, names) {
            nodes *list = map_get(&by_name, *name);
            if (!list) {
                map_put(a, &by_name, *name, list = NEW(a, nodes));
                PUSH(a, all, *name);
            }
            PUSH(a, *list, *owner);
        }
    }
    strs_sort(all);
    EACH (name, all) {
        const char *below = *path ? path_join(a, path, *name) : *name;
        if (!str_eq(below, PREFIX_META) && !is_own_index(below) &&
            !place(p, below, *(nodes *)map_get(&by_name, *name)))
            return false;
    }
    return true;
}

/* The roots come first, and last what only a compiler needs, which may be a second build of a
 * library that the others link. */
static nodes rank(struct planner *p, const struct graph *graph)
{
    struct arena *a = p->arena;
    nodes all = {0}, ranked = {0};
    struct map seen = {0};
    PUSH_ALL(a, all, graph->roots);
    EACH (root, graph->roots) {
        nodes below = node_closure(a, *root, DEP_LINK | DEP_RUN, DEP_LINK | DEP_RUN);
        PUSH_ALL(a, all, below);
    }
    EACH (node, all)
        map_add(a, &p->needed, (*node)->hash);
    for (size_t i = graph->all.n; i-- > 0;)
        PUSH(a, all, graph->all.at[i]);
    EACH (node, all)
        if (!(*node)->external && map_add(a, &seen, (*node)->hash))
            PUSH(a, ranked, *node);
    return ranked;
}

static const char *overlap_text(struct arena *a, const struct overlap *o)
{
    return str_fmt(a, "%s and %s both have %s", node_id(a, o->kept), node_id(a, o->other),
                   strs_phrase(a, o->paths, "and", MOST_PATHS));
}

bool links_plan(struct arena *a, const struct graph *graph, links *out, struct diag *d)
{
    struct planner p = {.arena = a, .diag = d};
    if (!merge_folder(&p, "", rank(&p, graph)))
        return false;
    if (p.clashes.n) {
        diag_fail(d, "these installs clash, and so cannot be in one view");
        EACH (clash, p.clashes)
            diag_note(d, "%s", overlap_text(a, clash));
        return diag_hint(d, "give each a view of its own");
    }
    EACH (each, p.copies)
        diag_warn(d, "%s, with the same contents; the view has the first's", overlap_text(a, each));
    EACH (each, p.yielded)
        diag_warn(d, "%s; the view has the first's, since only a compiler needs the second",
                  overlap_text(a, each));
    EACH (each, p.strays)
        diag_warn(d, "%s; the view has the first's, since that is not for their users",
                  overlap_text(a, each));
    *out = p.plan;
    return true;
}

bool link_to_own_file(struct arena *a, struct link *link, const char *dir, const void *bytes,
                      size_t length, bool is_program, struct diag *d)
{
    const char *path = path_join(a, dir, link->path);
    struct stat st;
    if (!fs_replace(path, bytes, length, d))
        return false;
    if (is_program && (stat(link->target, &st) != 0 || chmod(path, st.st_mode & 0777) != 0))
        return diag_errno(d, "cannot make %s a program", path);
    link->target = path;
    return true;
}

bool links_make(links plan, const char *top, struct diag *d)
{
    EACH (link, plan) {
        const char *path = path_join(d->arena, top, link->path);
        if ((link->target ? symlink(link->target, path) : mkdir(path, 0777)) != 0)
            return diag_errno(d, "cannot make %s", path);
    }
    return true;
}

bool links_remove(const char *top)
{
    struct arena scratch = {0}, *a = &scratch;
    tree_entries entries;
    tree_list(a, top, &entries, &(struct diag){.arena = a});
    for (size_t i = entries.n; i-- > 0;) {
        const char *path = path_join(a, top, entries.at[i].path), *target = fs_link_target(a, path);
        if (!target)
            rmdir(path);
        else if (*target == '/' && str_ends(target, path + strlen(top)))
            unlink(path);
    }
    arena_free(a);
    return rmdir(top) == 0;
}
