#include "stack/review.h"

#include "graph/diff.h"
#include "graph/drift.h"
#include "graph/identity.h"
#include "graph/match.h"
#include "graph/private.h"
#include "graph/resources.h"
#include "graph/target.h"
#include "graph/toolchain.h"
#include "host/changes.h"
#include "host/host.h"
#include "host/place.h"
#include "util/fs.h"

struct verdict {
    const char *fault; /* of the node itself */
    bool holds, blamed, vetted, is_root;
    bool serves_a_spec; /* and not only a compiler */
    bool must_build;    /* and so its build-only dependencies matter */
};

static struct verdict *verdict_of(const struct review *r, const struct node *node)
{
    return map_get(&r->verdicts, node->hash);
}

bool review_holds(const struct review *r, const struct node *node)
{
    return verdict_of(r, node)->holds;
}

bool review_keeps_root(const struct review *r, const struct node *root)
{
    return review_holds(r, root) || replacements_find(r->ahead, root->hash);
}

bool review_is_updated(const struct review *r, const struct node *node)
{
    EACH (term, node->provides.terms)
        if (strs_has(r->updates, term->name))
            return true;
    return strs_has(r->updates, node->name);
}

static bool any_matches(nodes list, const struct term *term)
{
    EACH (node, list)
        if (node_matches(*node, term))
            return true;
    return false;
}

bool review_fits(const struct review *r, const struct node *node, const struct spec *spec)
{
    struct arena scratch = {0}, *a = &scratch;
    struct world world = *r->world;
    struct spec pinned = {0};
    struct graph graph;
    nodes below = node_closure(a, node, DEP_ANY, DEP_ANY);
    world.terse = world.fresh = world.only_pool = true;
    world.keep.pool = graph_from_root(a, node_as_built(a, node, NODE_LOCKED, &(struct map){0})).all;
    world.kept_compilers = world.keep.pool;
    /* Build-only dependencies are not solved again. */
    EACH (term, spec->terms) {
        struct term own = *term;
        own.hash = term->caret ? term->hash : node->hash;
        if (!term->caret || any_matches(world.keep.pool, term) || !any_matches(below, term))
            PUSH(a, pinned.terms, own);
    }
    bool fits = resolve(a, &world, &pinned, &graph, &(struct diag){.arena = a});
    arena_free(&scratch);
    return fits;
}

/* No root's solve reaches a build tool, so each is put to the configuration by itself. */
static void vet_tool(const struct review *r, const struct node *tool)
{
    struct verdict *v = verdict_of(r, tool);
    struct spec spec = {0};
    if (v->vetted || !v->holds)
        return;
    PUSH(r->arena, spec.terms, {.name = tool->name});
    if (!target_is_baseline(tool->target))
        PUSH(r->arena, spec.terms.at[0].settings,
             {.key = "target", .text = tool->target, .values = STRS(r->arena, tool->target)});
    v->vetted = true;
    v->holds = review_fits(r, tool, &spec);
    if (!v->holds)
        v->fault =
            str_fmt(r->arena, "%s no longer fits the configuration", node_label(r->arena, tool));
}

/* Whoever edits a node whose values are withheld can make its digest fit. Another description of
 * that hash, from this host or a signed cache, shows the edit. */
static bool agrees_with(const struct review *r, const struct node *node, const struct node *other,
                        struct diag *d)
{
    return !other || other->incomplete ||
           str_eq(identity_public(r->arena, node), identity_public(r->arena, other)) ||
           lockfile_refuse_edit(r->path, node_label(r->arena, node), d);
}

/* A lock of the first format has nodes that cannot be checked against their hashes. Each is held
 * against another description of that hash, and completed from it. */
static bool complete_from(const struct review *r, struct node *node, const struct node *other,
                          struct diag *d)
{
    if (!other || !str_eq(node->hash, other->hash))
        return true;
    if (!node->incomplete)
        return agrees_with(r, node, other, d);
    changes list = node_changes(r->arena, other, node);
    if (list.n || !str_eq(node->name, other->name)) {
        lockfile_refuse_edit(r->path, node_label(r->arena, node), d);
        EACH (change, list)
            diag_note(d, "%s", change_text(r->arena, change));
        return false;
    }
    node->exports = other->exports;
    node->env = other->env;
    node->incomplete = other->incomplete;
    if (node->toolchain.compiler && !node->toolchain.compiler->hash) {
        struct node *compiler = node_copy(r->arena, node->toolchain.compiler);
        compiler->env = other->toolchain.compiler->env;
        node->toolchain.compiler = compiler;
    }
    return agrees_with(r, node, other, d);
}

static void find_as(struct node *external, const struct node *found)
{
    external->install.program = found->install.program;
    external->today.declared_at = found->today.declared_at;
    external->today.env = found->today.env;
}

static bool review_external(struct review *r, struct node *node, const char **fault, struct diag *d)
{
    struct arena *a = r->arena;
    nodes found = {0};
    strs others = {0};
    if (!place_node(a, r->world->host, node, d) ||
        !host_externals_named(r->world->host, node->name, &found, d))
        return false;
    EACH (each, found) {
        if (str_eq((*each)->hash, node->hash)) {
            find_as(node, *each);
            return complete_from(r, node, *each, d);
        }
        PUSH(a, others, str_fmt(a, "%s in %s", node_text(a, *each), (*each)->external));
    }
    const struct node *now = host_update_of(r->world->host, node);
    if (now)
        find_as(node, now);
    *fault =
        str_fmt(a, "the lock has the host's %s in %s, and this host has %s", node_text(a, node),
                node->external, others.n ? strs_phrase(a, others, "and", 3) : "none");
    return true;
}

/* The lock's compiler with the programs that this host has for it. `*lacking` is set if it has
 * none.
 */
static const struct node *find_compiler(const struct review *r, const struct node *compiler,
                                        const struct node **lacking)
{
    EACH (known, r->compilers)
        if (compiler_same(*known, compiler)) {
            struct node *found = node_copy(r->arena, compiler);
            found->install = (*known)->install;
            found->today = (*known)->today;
            return found;
        }
    if (compiler && !compiler->install.prefix)
        *lacking = compiler;
    return compiler;
}

/* A build with `--test` needs dependencies that a lock leaves out. */
static bool lacks_test_dependency(const struct node *node)
{
    EACH (dep, node->today.recipe->depends)
        if (dep->types == DEP_TEST && !node_edge(node, dependency_term(dep)->name))
            return true;
    return false;
}

static bool review_build(struct review *r, struct node *node, struct verdict *v, struct diag *d)
{
    struct arena *a = r->arena;
    const struct world *world = r->world;
    const struct node *lacking = NULL;
    node->toolchain.compiler = find_compiler(r, node->toolchain.compiler, &lacking);
    node->toolchain.fortran = find_compiler(r, node->toolchain.fortran, &lacking);
    node->today.facts = host_facts(world->host);
    place_in_store(world, node);
    if (!place_node(a, world->host, node, d))
        return false;
    node_renew_urls(a, node);
    nodes cached = node->install.state == NODE_CACHED
                       ? caches_find(world->caches, node->name, node->hash)
                       : (nodes){0};
    if ((node->incomplete || node_has_withheld(node)) &&
        (!complete_from(r, node, cached.n ? cached.at[0] : store_get(world->store, node->hash),
                        d) ||
         !complete_from(r, node, drift_describe_again(a, node), d)))
        return false;
    enum drift drift = drift_of_build(node);
    if (drift && cached.n) /* no hash vouches for these, and now neither does the recipe */
        node->provides = cached.at[0]->provides;
    v->must_build = r->locking || world->fresh || node->install.state == NODE_TO_BUILD;
    node->today.recipe_changed = drift && drift != DRIFT_RECIPE_GONE && !v->must_build;
    if (!str_eq(node->os, world->host->os))
        v->fault = str_fmt(a, "the lock is for %s, and this host is %s", node->os, world->host->os);
    else if (v->must_build && node->today.recipe &&
             config_buildable(world->config, node->today.recipe)->buildable == TRUTH_OFF)
        v->fault = str_fmt(a, "the configuration no longer lets %s be built", node_label(a, node));
    else if (drift == DRIFT_NEEDS || (v->must_build && drift))
        v->fault = drift_text(a, node, drift);
    else if (!r->locking && node->install.state == NODE_TO_BUILD && lacking)
        v->fault = str_fmt(a, "the lock has the compiler %s, which this host lacks",
                           node_label(a, lacking));
    return true;
}

/* Whether an edge stands in the way. What is built already runs with whatever is at an external's
 * prefix, as does what only runs it, and while locking, build tools stay as they were locked. */
static bool is_broken(const struct review *r, const struct node *node, const struct edge *edge)
{
    const struct verdict *v = verdict_of(r, node);
    const struct node *dep = edge->node;
    bool runtime = edge->types & DEP_RUNTIME;
    if (review_holds(r, dep) || (!runtime && !v->must_build))
        return false;
    if (dep->install.state != NODE_EXTERNAL || review_is_updated(r, dep) ||
        verdict_of(r, dep)->vetted)
        return true;
    if (host_edge_is_spared(r->arena, &r->spared, node, edge))
        return false;
    return r->locking ? runtime : v->must_build || !fs_is_dir(dep->install.prefix);
}

bool review_has_updated_compiler(const struct review *r, const struct node *node)
{
    nodes compilers = toolchain_members(r->arena, node->toolchain);
    EACH (compiler, compilers)
        if (strs_has(r->updates, (*compiler)->name))
            return true;
    return false;
}

/* The configuration's wishes are for the specs' packages, and not for what builds a compiler. */
static void make_verdicts(struct review *r, const struct graph *graph)
{
    strs compiler_names = host_compiler_names(r->world->host);
    EACH (node, graph->all)
        map_put(r->arena, &r->verdicts, (*node)->hash, NEW(r->arena, struct verdict));
    EACH (root, graph->roots) {
        verdict_of(r, *root)->is_root = true;
        verdict_of(r, *root)->serves_a_spec = !strs_has(compiler_names, (*root)->name);
    }
    for (size_t i = graph->all.n; graph->all.at && i-- > 0;)
        EACH (edge, graph->all.at[i]->deps)
            if (edge->types != DEP_COMPILER && verdict_of(r, graph->all.at[i])->serves_a_spec)
                verdict_of(r, edge->node)->serves_a_spec = true;
}

static const struct node *review_node(struct remake *reviewing, const struct node *node,
                                      const struct node *was)
{
    struct review *r = reviewing->context;
    struct node *own = node_copy(r->arena, node);
    struct verdict *v = verdict_of(r, was);
    reviewing->failed =
        reviewing->failed || !(own->external ? review_external(r, own, &v->fault, reviewing->diag)
                                             : review_build(r, own, v, reviewing->diag));
    return own;
}

bool review_lockfile(struct review *r, struct locked_stack *stack, struct diag *d)
{
    struct remake reviewing = {.arena = r->arena, .edit = review_node, .context = r, .diag = d};
    if (!host_compilers(r->world->host, &r->compilers, d))
        return false;
    r->path = stack->path;
    make_verdicts(r, &stack->graph);
    stack->roots = remake_nodes(&reviewing, stack->roots);
    if (reviewing.failed)
        return false;
    locked_stack_finish(r->arena, stack);
    nodes tops = {0};
    PUSH_ALL(r->arena, tops, stack->graph.roots);
    PUSH_ALL(r->arena, tops, r->planned);
    r->spared = host_spared_edges(r->world->host, tops);
    EACH (each, stack->graph.all) {
        const struct node *node = *each;
        struct verdict *v = verdict_of(r, node);
        v->holds =
            !v->fault && !review_is_updated(r, node) && !review_has_updated_compiler(r, node);
        if (r->world->tests && node->install.state == NODE_TO_BUILD && v->holds && v->is_root)
            v->holds = !lacks_test_dependency(node);
        EACH (edge, node->deps) {
            if (v->must_build && v->serves_a_spec && !(edge->types & DEP_RUNTIME))
                vet_tool(r, edge->node);
            v->holds &= !is_broken(r, node, edge);
        }
    }
    return true;
}

bool review_spared_too_much(const struct review *r, const struct graph *graph)
{
    struct map spared = r->spared.n ? host_spared_edges(r->world->host, graph->roots) : r->spared;
    EACH (node, graph->all)
        EACH (edge, (*node)->deps)
            if (host_edge_is_spared(r->arena, &r->spared, *node, edge) &&
                !host_edge_is_spared(r->arena, &spared, *node, edge))
                return true;
    return false;
}

void review_blame(const struct review *r, const struct node *node, strs *lines)
{
    struct verdict *v = verdict_of(r, node);
    if (v->holds || v->blamed)
        return;
    v->blamed = true;
    EACH (edge, node->deps)
        if (is_broken(r, node, edge))
            review_blame(r, edge->node, lines);
    if (v->fault)
        strs_add_once(r->arena, lines, v->fault);
}
