/* One solve holds one version of each package. So the specs are taken in rounds: each round solves
 * together as many as fit, and later rounds reuse what earlier ones chose. */
#include "stack/solve.h"

#include "graph/diff.h"
#include "graph/match.h"

struct root {
    struct spec spec;
    const char *text;
    struct node *old, *node;
};
typedef VEC(struct root *) roots;

struct stacker {
    struct arena *arena;
    const struct binding *binding;
    const struct locked_stack *old;
    struct world world;
    struct map whole; /* by hash: the pool's nodes with their build-only dependencies */
    struct map views;
    struct diag *diag;
};

/* Makes a node and all below it reusable, and returns the one copy that stands for its hash. */
static struct node *add_to_pool(struct stacker *s, struct node *node)
{
    struct node *known = map_get(&s->whole, node->hash);
    if (known)
        return known;
    map_put(s->arena, &s->whole, node->hash, node);
    EACH (edge, node->deps)
        edge->node = add_to_pool(s, edge->node);
    PUSH(s->arena, s->world.kept.pool, node_as_built(s->arena, node, NODE_LOCKED, &s->views));
    return node;
}

/* A root whose spec is gone may have variants that only that spec asked for. */
static void pool_old_nodes(struct stacker *s, roots all)
{
    nodes staying = {0};
    struct map wanted = {0};
    EACH (root, all)
        if ((*root)->old)
            PUSH(s->arena, staying, (*root)->old);
    struct graph graph = graph_from_roots(s->arena, staying);
    EACH (node, graph.all)
        map_add(s->arena, &wanted, (*node)->hash);
    EACH (node, s->old->graph.all)
        if (bind_holds(s->binding, *node) &&
            (map_get(&wanted, (*node)->hash) || !graph_has_root(&s->old->graph, *node)))
            add_to_pool(s, *node);
}

static void remember(struct stacker *s, struct map *map, const char *name, const struct node *node)
{
    if (!map_get(map, name) && !bind_is_updated(s->binding, node))
        map_put(s->arena, map, name, node);
}

static void prefer_old_choices(struct stacker *s, roots group, struct kept *kept)
{
    EACH (root, group) {
        nodes own = (*root)->old ? graph_from_roots(s->arena, (nodes){&(*root)->old, 1, 1}).all
                                 : (nodes){0};
        for (size_t i = own.n; i-- > 0;) {
            const struct node *node = own.at[i];
            struct node *like = NEW(s->arena, struct node);
            *like = *node;
            if (like->compiler && strs_has(s->binding->updates, like->compiler->name))
                like->compiler = NULL;
            remember(s, &kept->likeness, node->name, like);
            remember(s, &kept->versions, node->name, node);
            EACH (term, node->provides.terms)
                remember(s, &kept->likeness, term->name, node);
        }
    }
    EACH (node, s->old->graph.all)
        remember(s, &kept->versions, (*node)->name, *node);
}

static struct node *find_root(const struct graph *graph, const struct spec *spec)
{
    EACH (node, graph->roots)
        if (node_matches(*node, &(struct term){.name = spec->terms.at[0].name}))
            return *node;
    return NULL;
}

/* In one solve a `^x` may be met under any root, but in a stack it speaks of its own. */
static bool has_own_dependencies(struct arena *a, const struct graph *graph,
                                 const struct root *root)
{
    const struct node *node = find_root(graph, &root->spec);
    nodes below = node ? node_closure(a, node, DEP_ANY, DEP_ANY) : (nodes){0};
    EACH (term, root->spec.terms) {
        bool found = !term->caret;
        EACH (dep, below)
            found |= node_matches(*dep, &(struct term){.name = term->name});
        if (!found)
            return false;
    }
    return node;
}

/* Only a spec on its own has its failure explained. */
static bool solve_group(struct stacker *s, roots group, struct graph *out, struct diag *d)
{
    struct world world = s->world;
    struct spec request = {0};
    world.terse = group.n > 1;
    prefer_old_choices(s, group, &world.kept);
    EACH (root, group)
        EACH (term, (*root)->spec.terms)
            PUSH(s->arena, request.terms, *term);
    bool ok = resolve(s->arena, &world, &request, out, d);
    for (size_t i = 0; ok && group.n > 1 && i < group.n; i++)
        ok = has_own_dependencies(s->arena, out, group.at[i]);
    return ok;
}

static bool names_package(roots group, const struct root *root)
{
    EACH (other, group)
        if (str_eq((*other)->spec.terms.at[0].name, root->spec.terms.at[0].name))
            return true;
    return false;
}

static bool solve_round(struct stacker *s, roots open)
{
    struct arena *a = s->arena;
    struct diag d = {.arena = a};
    struct graph graph, larger;
    roots distinct = {0};
    EACH (root, open)
        if (!names_package(distinct, *root))
            PUSH(a, distinct, *root);
    roots group = distinct;
    if (distinct.n == 1 || !solve_group(s, distinct, &graph, &d)) {
        group = (roots){0};
        d = (struct diag){.arena = a};
        PUSH(a, group, open.at[0]);
        if (!solve_group(s, group, &graph, &d)) {
            d.warnings = s->diag->warnings;
            *s->diag = d;
            return false;
        }
        EACH (root, open) {
            struct diag attempt = {.arena = a};
            if (names_package(group, *root))
                continue;
            PUSH(a, group, *root);
            if (solve_group(s, group, &larger, &attempt)) {
                graph = larger;
                d = attempt;
            } else {
                group.n--;
            }
        }
    }
    EACH (warning, d.warnings)
        strs_add_once(a, &s->diag->warnings, *warning);
    EACH (root, group)
        (*root)->node =
            add_to_pool(s, group.n > 1 ? find_root(&graph, &(*root)->spec) : graph.roots.at[0]);
    return true;
}

/* Whether the old root, to its last dependency, still fits the spec and the configuration. */
static bool still_fits(struct stacker *s, const struct root *root, struct diag *d)
{
    struct spec pinned = {0};
    struct graph graph;
    nodes tools = node_closure(s->arena, root->old, DEP_ANY, DEP_ANY);
    nodes linked = node_closure(s->arena, root->old, DEP_RUNTIME, DEP_RUNTIME);
    EACH (term, root->spec.terms) {
        /* Build-only dependencies are not solved again. */
        bool build_only = false;
        EACH (tool, tools)
            build_only |= term->caret && node_matches(*tool, term);
        EACH (dep, linked)
            build_only &= !node_matches(*dep, term);
        if (!build_only)
            PUSH(s->arena, pinned.terms, *term);
    }
    pinned.terms.at[0].hash = root->old->hash;
    return resolve(s->arena, &s->world, &pinned, &graph, d);
}

bool stack_solve(const struct binding *b, spec_list specs, const struct locked_stack *old,
                 struct locked_stack *out, struct diag *d)
{
    struct arena *a = b->arena;
    struct stacker s = {.arena = a, .binding = b, .old = old, .world = *b->world, .diag = d};
    roots all = {0}, open;
    EACH (spec, specs) {
        struct root *root = NEW(a, struct root);
        *root = (struct root){.spec = *spec, .text = spec_text(a, spec)};
        root->old = locked_stack_root(old, root->text);
        PUSH(a, all, root);
    }
    pool_old_nodes(&s, all);
    s.world.terse = true;
    EACH (root, all)
        if ((*root)->old && bind_holds(b, (*root)->old) &&
            still_fits(&s, *root, &(struct diag){.arena = a}))
            (*root)->node = (*root)->old;
    do {
        open = (roots){0};
        EACH (root, all)
            if (!(*root)->node)
                PUSH(a, open, *root);
    } while (open.n && solve_round(&s, open));
    if (open.n)
        return false;
    *out = (struct locked_stack){0};
    EACH (root, all) {
        PUSH(a, out->specs, (*root)->text);
        PUSH(a, out->roots, (*root)->node);
    }
    locked_stack_finish(a, out);
    return true;
}

static strs list_drift(const struct binding *b, spec_list specs, const struct locked_stack *old)
{
    struct arena *a = b->arena;
    strs lines = {0}, texts = {0};
    EACH (spec, specs) {
        const char *text = spec_text(a, spec);
        const struct node *root = locked_stack_root(old, text);
        PUSH(a, texts, text);
        if (root)
            bind_blame(b, root, &lines);
        else
            PUSH(a, lines, str_fmt(a, "`%s` is in the stack, but not in the lock", text));
    }
    EACH (text, old->specs)
        if (!strs_has(texts, *text))
            PUSH(a, lines, str_fmt(a, "`%s` is in the lock, but no longer in the stack", *text));
    return lines;
}

bool stack_solve_locked(const struct binding *b, const struct stack_file *file,
                        const struct locked_stack *old, struct locked_stack *out, struct diag *d)
{
    struct arena *a = b->arena;
    strs lines = list_drift(b, file->specs, old);
    if (!lines.n && !stack_solve(b, file->specs, old, out, d)) {
        if (d->kind != DIAG_UNSOLVABLE)
            return false;
        PUSH(a, lines, d->message);
        strs_extend(a, &lines, d->notes);
    }
    for (size_t i = 0; !lines.n && i < out->specs.n; i++) {
        if (str_eq(out->roots.at[i]->hash, locked_stack_root(old, out->specs.at[i])->hash))
            continue;
        PUSH(
            a, lines,
            str_fmt(
                a,
                "`%s`, as locked, no longer fits the configuration or this CPU; it would change so:",
                out->specs.at[i]));
        differences list = graph_diff(a, &old->graph, &out->graph);
        EACH (each, list)
            PUSH(a, lines, difference_text(a, each));
    }
    if (!lines.n)
        return true;
    diag_input(d, "%s cannot be installed as it is locked", file->lock_path);
    strs_extend(a, &d->notes, lines);
    return diag_hint(
        d,
        "`hpcpkg lock -f %s` brings the lock up to date; add `--update NAME` for a compiler or a build tool",
        file->path);
}
