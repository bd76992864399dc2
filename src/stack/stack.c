#include "stack/stack.h"

#include "graph/toolchain.h"
#include "request/warnings.h"
#include "stack/solve.h"
#include "util/fs.h"

static void warn_of_departures(const struct locked_stack *old, const struct locked_stack *now,
                               struct diag *d)
{
    strs departed = {0};
    for (size_t i = 0; i < now->specs.n; i++) {
        const struct node *locked = locked_stack_root(old, now->specs.at[i]);
        if (!locked || !str_eq(locked->hash, now->roots.at[i]->hash))
            PUSH(d->arena, departed, str_fmt(d->arena, "`%s`", now->specs.at[i]));
    }
    if (departed.n)
        diag_warn(d, "the lock is not followed for %s; --locked says why",
                  strs_phrase(d->arena, departed, "and", 4));
}

/* Only the solution shows whether a new spec links an external that the lock has kept as it was. */
static bool review_and_solve(struct review *r, spec_list specs, struct locked_stack *old,
                             struct locked_stack *out, struct diag *d)
{
    if (!review_lockfile(r, old, d) || !stack_solve(r, specs, old, out, d))
        return false;
    if (!review_spared_too_much(r, &out->graph))
        return true;
    r->planned = out->graph.roots;
    return review_lockfile(r, old, d) && stack_solve(r, specs, old, out, d);
}

bool stack_resolve(struct arena *a, const struct world *world, const struct stack_file *file,
                   bool locked, replacements ahead, struct graph *out, struct diag *d)
{
    struct review review = {.arena = a, .world = world, .ahead = ahead};
    struct locked_stack old = {0}, now;
    bool has_lockfile = fs_exists(file->lockfile);
    if (!has_lockfile && locked) {
        diag_input(d, "there is no lock file %s", file->lockfile);
        return diag_hint(d, "`hpcpkg lock -f %s` writes it", file->path);
    }
    if (has_lockfile && !lockfile_read(a, file->lockfile, &old, d))
        return false;
    bool solved = locked ? review_lockfile(&review, &old, d) &&
                               stack_solve_locked(&review, file, &old, &now, d)
                         : review_and_solve(&review, file->specs, &old, &now, d);
    if (!solved)
        return false;
    if (has_lockfile)
        warn_of_departures(&old, &now, d);
    *out = now.graph;
    return true;
}

static bool check_updates(struct arena *a, strs updates, const struct locked_stack *old,
                          struct diag *d)
{
    strs known = {0};
    for (size_t i = 0; updates.n && i < old->graph.all.n; i++) {
        const struct node *node = old->graph.all.at[i];
        nodes compilers = toolchain_members(a, node->toolchain);
        strs_add_once(a, &known, node->name);
        EACH (term, node->provides.terms)
            strs_add_once(a, &known, term->name);
        EACH (compiler, compilers)
            strs_add_once(a, &known, (*compiler)->name);
    }
    EACH (name, updates)
        if (!strs_has(known, *name)) {
            diag_input(d, "the lock has no `%s` to update", *name);
            return diag_suggest(d, *name, known, "it has");
        }
    return true;
}

/* Only a spec that names one by its hash can have brought it in. */
static bool check_buildable(struct arena *a, const struct graph *graph, struct diag *d)
{
    struct map known = {0};
    EACH (node, graph->all) {
        const struct node *tree = node_tree_build(a, *node, &known);
        if (tree)
            diag_input(d, "%s was built from the working tree %s, so no lock can pin it",
                       node_id(d->arena, tree), tree->working_tree);
        else if ((*node)->relinked_from)
            diag_input(d, "%s was relinked, and a lock pins only builds from source",
                       node_id(d->arena, *node));
        else
            continue;
        return diag_hint(d, "in the stack file, name it without a hash");
    }
    return true;
}

bool stack_write_lockfile(struct arena *a, struct world world, const struct stack_file *file,
                          strs updates, struct relocking *out, struct diag *d)
{
    struct review review = {.arena = a, .world = &world, .locking = true, .updates = updates};
    struct locked_stack old = {0}, none = {0}, now;
    const char *path = file->lockfile;
    bool afresh = strs_has(updates, CONFIG_ALL);
    struct locked_stack *kept = afresh ? &none : &old;
    /* A lock must not depend on what this machine happens to have built. */
    world.fresh = true;
    if (fs_exists(path) && !(afresh ? lockfile_read_to_replace : lockfile_read)(a, path, &old, d))
        return false;
    if (!afresh && !check_updates(a, updates, &old, d))
        return false;
    if (!review_and_solve(&review, file->specs, kept, &now, d) ||
        !check_buildable(a, &now.graph, d))
        return false;
    warn_of_advisories(world.host, &now.graph, d);
    struct buf before = {.arena = a};
    const char *text = lockfile_text(a, &now);
    *out = (struct relocking){graph_diff(a, &old.graph, &now.graph), now.specs.n, now.graph.all.n,
                              fs_read(path, strlen(text), &before, &(struct diag){.arena = a}) &&
                                  str_eq(text, buf_text(&before))};
    return out->unchanged || fs_replace_durably(path, text, strlen(text), d);
}
