#include "stack/bind.h"

#include "graph/drift.h"
#include "graph/identity.h"
#include "graph/match.h"
#include "graph/target.h"
#include "graph/toolchain.h"
#include "host/facts.h"
#include "host/place.h"
#include "store/record.h"
#include "util/fs.h"

struct verdict {
    const char *fault; /* of the node itself */
    bool holds, blamed, vetted;
    bool must_build; /* and so its build-only dependencies matter */
};

static struct verdict *verdict_of(const struct binding *b, const struct node *node)
{
    return map_get(&b->verdicts, node->hash);
}

bool bind_holds(const struct binding *b, const struct node *node)
{
    return verdict_of(b, node)->holds;
}

bool bind_is_updated(const struct binding *b, const struct node *node)
{
    EACH (term, node->provides.terms)
        if (strs_has(b->updates, term->name))
            return true;
    return strs_has(b->updates, node->name);
}

static bool any_matches(nodes list, const struct term *term)
{
    EACH (node, list)
        if (node_matches(*node, term))
            return true;
    return false;
}

bool bind_fits(const struct binding *b, const struct node *node, const struct spec *spec)
{
    struct arena *a = b->arena;
    struct world world = *b->world;
    struct spec pinned = {0};
    struct graph graph;
    const struct node *view = node_as_built(a, node, NODE_LOCKED, &(struct map){0});
    nodes below = node_closure(a, node, DEP_ANY, DEP_ANY);
    world.terse = true;
    world.kept.pool = graph_from_roots(a, (nodes){&view, 1, 1}).all;
    /* Build-only dependencies are not solved again. */
    EACH (term, spec->terms) {
        struct term own = *term;
        own.hash = term->caret ? term->hash : node->hash;
        if (!term->caret || any_matches(world.kept.pool, term) || !any_matches(below, term))
            PUSH(a, pinned.terms, own);
    }
    return resolve(a, &world, &pinned, &graph, &(struct diag){.arena = a});
}

/* No root's solve reaches a build tool, so each is put to the configuration by itself. */
static void vet_tool(const struct binding *b, const struct node *tool)
{
    struct verdict *v = verdict_of(b, tool);
    struct spec spec = {0};
    if (v->vetted || !v->holds)
        return;
    PUSH(b->arena, spec.terms, {.name = tool->name});
    if (!target_is_baseline(tool->target))
        PUSH(b->arena, spec.terms.at[0].settings,
             {.key = "target", .text = tool->target, .values = STRS(b->arena, tool->target)});
    v->vetted = true;
    v->holds = bind_fits(b, tool, &spec);
    if (!v->holds)
        v->fault =
            str_fmt(b->arena, "%s no longer fits the configuration", node_label(b->arena, tool));
}

/* The host's own node has the program and the environment, which a lock leaves out. */
static bool bind_external(struct binding *b, const struct node *node, const char **fault,
                          struct diag *d)
{
    struct arena *a = b->arena;
    const struct recipe *recipe = node->here->recipe;
    nodes found = {0};
    strs others = {0};
    if (recipe && !host_externals(b->world->host, recipe, &found, d))
        return false;
    EACH (each, found) {
        if (str_eq((*each)->hash, node->hash)) {
            *node->here = *(*each)->here;
            return true;
        }
        PUSH(a, others, str_fmt(a, "%s in %s", node_text(a, *each), (*each)->here->prefix));
    }
    *fault =
        str_fmt(a, "the lock has the host's %s in %s, and this host has %s", node_text(a, node),
                node->here->prefix, others.n ? strs_phrase(a, others, "and", 3) : "none");
    return true;
}

static bool bind_compiler(const struct node *node, nodes known)
{
    EACH (compiler, known)
        if (compiler_same(*compiler, node->toolchain.compiler)) {
            *node->toolchain.compiler->here = *(*compiler)->here;
            return true;
        }
    return !node->toolchain.compiler;
}

/* How the recipes or the configuration would now build it in another way, or NULL. */
static const char *find_drift(struct binding *b, const struct node *node, bool has_compiler)
{
    struct arena *a = b->arena;
    const char *label = node_label(a, node);
    if (!node->here->recipe)
        return str_fmt(a, "%s has no recipe any more", label);
    if (!recipe_release(node->here->recipe, node->version.text))
        return str_fmt(a, "the recipe no longer lists %s", label);
    bool drifted = recipe_has_drifted(a, node);
    if (node->here->archive && node->sources.n)
        node->sources.at->urls = source_from_archive(a, node->here->archive).urls;
    else if (drifted && source_exists(node_source(node)))
        return str_fmt(a, "the recipe gives another source for %s", label);
    if (drifted)
        return str_fmt(a, "the recipe, patches or site `args` of %s have changed", label);
    struct node again = *node, compiler;
    if (node->toolchain.compiler) {
        compiler = *node->toolchain.compiler;
        compiler.env = compiler.here->env;
        again.toolchain.compiler = &compiler;
    }
    if (has_compiler &&
        !(identity_assign(a, &again, &(struct diag){.arena = a}) && str_eq(again.hash, node->hash)))
        return str_fmt(
            a,
            "%s would get another hash: what its dependencies or compiler export has changed, or the lock was edited",
            label);
    return NULL;
}

/* A build with `--test` needs dependencies that a lock leaves out. */
static bool lacks_test_dependency(const struct node *node)
{
    EACH (dep, node->here->recipe->depends)
        if (dep->types == DEP_TEST && !node_edge(node, dep->spec.terms.at[0].name))
            return true;
    return false;
}

static void bind_built(struct binding *b, const struct node *node, nodes known, struct verdict *v)
{
    struct arena *a = b->arena;
    const struct world *world = b->world;
    bool has_compiler = bind_compiler(node, known);
    node->here->prefix = store_prefix_for(world->store, node);
    node->here->site_args = config_package(world->config, node->name)->args;
    node->here->facts = host_facts(world->host);
    const char *drift = find_drift(b, node, has_compiler);
    caches_spare_build(world->caches, world->store, node);
    v->must_build = b->locking || world->fresh || node->here->state == NODE_TO_BUILD;
    node->here->recipe_changed = drift && !v->must_build;
    if (!node->here->recipe && node->here->state == NODE_INSTALLED)
        node->here->recipe = place_kept_recipe(a, node);
    if (!str_eq(node->os, world->host->os))
        v->fault = str_fmt(a, "the lock is for %s, and this host is %s", node->os, world->host->os);
    else if (v->must_build && node->here->recipe &&
             config_buildable(world->config, node->here->recipe)->buildable == TRUTH_OFF)
        v->fault = str_fmt(a, "the configuration no longer lets %s be built", node_label(a, node));
    else if (v->must_build && drift)
        v->fault = drift;
    else if (!b->locking && node->here->state == NODE_TO_BUILD && !has_compiler)
        v->fault = str_fmt(a, "the lock has the compiler %s, which this host lacks",
                           toolchain_label(a, node->toolchain));
}

/* Whether an edge stands in the way. What is built already runs with whatever is at an external's
 * prefix, and while locking, build tools stay as they were locked. */
static bool is_broken(const struct binding *b, const struct verdict *v, const struct edge *edge)
{
    const struct node *dep = edge->node;
    bool runtime = edge->types & DEP_RUNTIME;
    if (bind_holds(b, dep) || (!runtime && !v->must_build))
        return false;
    if (dep->here->state != NODE_EXTERNAL || bind_is_updated(b, dep) || verdict_of(b, dep)->vetted)
        return true;
    return b->locking ? runtime : v->must_build || !fs_is_dir(dep->here->prefix);
}

bool bind_stack(struct binding *b, const struct locked_stack *stack, struct diag *d)
{
    nodes known;
    if (!host_compilers(b->world->host, &known, d))
        return false;
    EACH (each, stack->graph.all) {
        const struct node *node = *each;
        struct verdict *v = NEW(b->arena, struct verdict);
        map_put(b->arena, &b->verdicts, node->hash, v);
        if (!repos_find(b->world->repos, node->name, &node->here->recipe, d) ||
            (node->here->state == NODE_EXTERNAL && !bind_external(b, node, &v->fault, d)))
            return false;
        if (node->here->state != NODE_EXTERNAL)
            bind_built(b, node, known, v);
        v->holds =
            !v->fault && !bind_is_updated(b, node) &&
            !(node->toolchain.compiler && strs_has(b->updates, node->toolchain.compiler->name));
        if (b->world->tests && node->here->state == NODE_TO_BUILD && v->holds &&
            graph_has_root(&stack->graph, node))
            v->holds = !lacks_test_dependency(node);
        EACH (edge, node->deps) {
            if (v->must_build && !(edge->types & DEP_RUNTIME))
                vet_tool(b, edge->node);
            v->holds &= !is_broken(b, v, edge);
        }
    }
    return true;
}

void bind_blame(const struct binding *b, const struct node *node, strs *lines)
{
    struct verdict *v = verdict_of(b, node);
    if (v->holds || v->blamed)
        return;
    v->blamed = true;
    EACH (edge, node->deps)
        if (is_broken(b, v, edge))
            bind_blame(b, edge->node, lines);
    if (v->fault)
        strs_add_once(b->arena, lines, v->fault);
}
