/* One solve holds one version of each package. So the specs are taken in rounds: each round solves
 * together as many as fit, and later rounds reuse what earlier ones chose. */
#include "stack/solve.h"

#include "graph/diff.h"
#include "graph/match.h"
#include "stack/shared_nodes.h"

struct root {
    struct spec spec;
    const char *text, *toolchain;
    bool is_compiler;
    const struct node *old, *node;
};
typedef VEC(struct root *) roots;

struct stacker {
    struct arena *arena;
    const struct review *review;
    const struct locked_stack *old;
    roots all; /* by their text, so that the order in which they are written changes nothing */
    struct map by_text;
    nodes old_dependencies; /* one of each name */
    struct shared_nodes shared;
    struct diag *diag;
};

static bool names_node(const struct spec *spec, const struct node *node)
{
    EACH (term, spec->terms)
        if (term->name && node_matches(node, &(struct term){.name = term->name}))
            return true;
    return false;
}

/* What a spec that is gone named may be as it is only because of that spec, and is not kept. */
static void share_old_nodes(struct stacker *s, const char *text, const struct node *top)
{
    struct arena *a = s->arena;
    struct map dropped = {0};
    struct spec spec;
    bool stays = map_get(&s->by_text, text);
    if (!spec_parse(a, text, &spec, &(struct diag){.arena = a}) || !spec.terms.n)
        return;
    nodes all = graph_from_root(a, top).all;
    EACH (node, all) {
        bool drop = !stays && names_node(&spec, *node);
        EACH (edge, (*node)->deps)
            drop |= map_get(&dropped, edge->node->hash) != NULL;
        if (drop)
            map_add(a, &dropped, (*node)->hash);
        else if (review_holds(s->review, *node))
            shared_add(&s->shared, *node, &spec, *node == top);
    }
}

static void remember(struct stacker *s, struct arena *a, struct map *map, const char *name,
                     const struct node *node)
{
    if (!map_get(map, name) && !review_is_updated(s->review, node))
        map_put(a, map, name, node);
}

static void remember_dependencies(struct stacker *s)
{
    struct map old_roots = {0}, names = {0};
    EACH (root, s->all)
        if ((*root)->old)
            map_add(s->arena, &old_roots, (*root)->old->hash);
    EACH (node, s->old->graph.all)
        if (!map_get(&old_roots, (*node)->hash) && map_add(s->arena, &names, (*node)->name))
            PUSH(s->arena, s->old_dependencies, *node);
}

static void prefer_old_choices(struct stacker *s, struct arena *a, roots group, struct keep *keep)
{
    EACH (root, group) {
        nodes own = (*root)->old ? graph_from_root(a, (*root)->old).all : (nodes){0};
        for (size_t i = own.n; i-- > 0;) {
            const struct node *node = own.at[i];
            struct node *model = node_copy(a, node);
            if (review_has_updated_compiler(s->review, node))
                model->toolchain = (struct toolchain){0};
            remember(s, a, &keep->models, node->name, model);
            remember(s, a, &keep->versions, node->name, node);
            EACH (term, node->provides.terms)
                remember(s, a, &keep->models, term->name, node);
        }
    }
    EACH (node, s->old_dependencies)
        remember(s, a, &keep->versions, (*node)->name, *node);
}

static const struct node *find_root(const struct graph *graph, const struct spec *spec)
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
    struct arena scratch = {0}, *a = &scratch;
    struct world world = *s->review->world;
    struct spec request = {0};
    spec_list specs = {0};
    world.terse = group.n > 1;
    prefer_old_choices(s, a, group, &world.keep);
    EACH (root, group) {
        PUSH(a, specs, (*root)->spec);
        PUSH_ALL(a, request.terms, (*root)->spec.terms);
    }
    world.keep.pool = shared_offer(a, &s->shared, specs);
    world.kept_compilers = s->shared.all;
    bool ok = resolve(s->arena, &world, &request, out, d);
    for (size_t i = 0; ok && group.n > 1 && i < group.n; i++)
        ok = has_own_dependencies(a, out, group.at[i]);
    arena_free(&scratch);
    return ok;
}

static bool may_join(roots group, const struct root *root)
{
    EACH (other, group)
        if (str_eq((*other)->spec.terms.at[0].name, root->spec.terms.at[0].name))
            return false;
    return !group.n || (str_eq(group.at[0]->toolchain, root->toolchain) &&
                        group.at[0]->is_compiler == root->is_compiler);
}

static bool solve_round(struct stacker *s, roots open)
{
    struct arena *a = s->arena;
    struct diag d = {.arena = a};
    struct graph graph, larger;
    roots distinct = {0};
    EACH (root, open)
        if (may_join(distinct, *root))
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
            if (!may_join(group, *root))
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
        (*root)->node = shared_add(
            &s->shared, group.n > 1 ? find_root(&graph, &(*root)->spec) : graph.roots.at[0],
            &(*root)->spec, true);
    return true;
}

/* A compiler comes first, since the others may be built with it. */
static int compare_roots(const void *x, const void *y)
{
    const struct root *p = *(struct root *const *)x, *q = *(struct root *const *)y;
    return p->is_compiler != q->is_compiler ? q->is_compiler - p->is_compiler
                                            : strcmp(p->text, q->text);
}

bool stack_solve(const struct review *r, spec_list specs, const struct locked_stack *old,
                 struct locked_stack *out, struct diag *d)
{
    struct arena *a = r->arena;
    struct stacker s = {.arena = a, .review = r, .old = old, .diag = d};
    roots all = {0}, open = {0};
    strs compiler_names = host_compiler_names(r->world->host);
    nodes known;
    if (!host_compilers(r->world->host, &known, d))
        return false;
    s.shared = (struct shared_nodes){.arena = a, .usual = known.n ? known.at[0] : NULL};
    EACH (spec, specs) {
        struct root *root = NEW(a, struct root);
        *root = (struct root){
            .spec = *spec, .text = spec_text(a, spec), .toolchain = shared_toolchain(a, spec)};
        root->is_compiler = strs_has(compiler_names, spec->terms.at[0].name);
        map_put(a, &s.by_text, root->text, root);
        root->old = locked_stack_root(old, root->text);
        if (root->old && review_keeps_root(r, root->old) && review_fits(r, root->old, spec))
            root->node = root->old;
        PUSH(a, all, root);
        PUSH(a, s.all, root);
    }
    SORT(s.all, compare_roots);
    remember_dependencies(&s);
    for (size_t i = 0; i < old->specs.n; i++)
        share_old_nodes(&s, old->specs.at[i], old->roots.at[i]);
    do {
        open.n = 0;
        EACH (root, s.all)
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

static strs list_drift(const struct review *r, spec_list specs, const struct locked_stack *old)
{
    struct arena *a = r->arena;
    strs lines = {0};
    struct map texts = {0};
    EACH (spec, specs) {
        const char *text = spec_text(a, spec);
        const struct node *root = locked_stack_root(old, text);
        map_add(a, &texts, text);
        if (!root)
            PUSH(a, lines, str_fmt(a, "`%s` is in the stack, but not in the lock", text));
        else if (!review_keeps_root(r, root))
            review_blame(r, root, &lines);
    }
    EACH (text, old->specs)
        if (!map_get(&texts, *text))
            PUSH(a, lines, str_fmt(a, "`%s` is in the lock, but no longer in the stack", *text));
    return lines;
}

bool stack_solve_locked(const struct review *r, const struct stack_file *file,
                        const struct locked_stack *old, struct locked_stack *out, struct diag *d)
{
    struct arena *a = r->arena;
    strs lines = list_drift(r, file->specs, old);
    if (!lines.n && !stack_solve(r, file->specs, old, out, d)) {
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
    diag_input(d, "%s cannot be installed as it is locked", file->lockfile);
    strs_extend(a, &d->notes, lines);
    return diag_hint(
        d,
        "`hpcpkg lock -f %s` brings the lock up to date; add `--update NAME` for a compiler or a build tool",
        file->path);
}
