#include "install/install.h"

#include "build/tools.h"
#include "graph/apply.h"
#include "graph/remake.h"
#include "graph/usage.h"
#include "host/compilers.h"
#include "install/schedule.h"
#include "modules/publish.h"
#include "modules/publish_change.h"
#include "store/root.h"
#include "util/fs.h"
#include "util/proc.h"

static void collect_in_use(struct arena *a, const struct node *node, struct map *used)
{
    if (map_add(a, used, node->hash))
        EACH (edge, node->deps)
            if (node->install.state == NODE_TO_BUILD || (edge->types & DEP_RUNTIME))
                collect_in_use(a, edge->node, used);
}

nodes install_in_use(struct arena *a, const struct graph *graph, unsigned states)
{
    struct map used = {0};
    nodes list = {0};
    EACH (root, graph->roots)
        collect_in_use(a, *root, &used);
    EACH (node, graph->all)
        if ((states & (1U << (*node)->install.state)) && map_get(&used, (*node)->hash))
            PUSH(a, list, *node);
    return list;
}

nodes install_needs(struct arena *a, const struct node *node)
{
    return node_closure(a, node, node->install.state == NODE_TO_BUILD ? DEP_ANY : DEP_RUNTIME,
                        DEP_RUNTIME);
}

struct graph install_graph_of_needs(struct arena *a, nodes roots)
{
    struct map seen = {0};
    nodes needs = {0};
    EACH (root, roots)
        EACH (edge, (*root)->deps)
            if (map_add(a, &seen, edge->node->hash))
                PUSH(a, needs, edge->node);
    return graph_from_roots(a, needs);
}

/* A dependency that is yet to be built may bring the program. */
static bool will_have(struct arena *a, const struct node *node, const char *program)
{
    nodes tools = node_tools(a, node);
    EACH (tool, tools)
        if (install_is_missing(*tool) && (*tool)->today.recipe &&
            (strs_has((*tool)->today.recipe->detect.programs, program) ||
             str_eq((*tool)->name, program)))
            return true;
    return false;
}

static bool check_programs(struct arena *a, struct installer *in, const struct plan *plan,
                           struct diag *d)
{
    strs path = env_path(a, plan->env);
    EACH (program, plan->programs) {
        if (path_search(a, path, *program) || tools_have(plan, *program) ||
            will_have(a, plan->node, *program))
            continue;
        const struct recipe *recipe = host_program_recipe(in->host, *program);
        const char *advice = recipe ? recipe_system_advice(a, recipe) : NULL;
        diag_fail(d, "building %s needs `%s`, which is not on PATH", node_label(a, plan->node),
                  *program);
        if (advice)
            diag_hint(d, "get it with %s", advice);
        return false;
    }
    return true;
}

struct spelling {
    const struct recipe *recipe;
    struct diag *diag;
    bool failed;
};

static void check_spelling(void *context, const struct term *term, struct loc loc)
{
    struct spelling *s = context;
    if (!s->failed && recipe_is_subject(s->recipe, term) &&
        !recipe_check_settings(s->recipe, term, s->diag)) {
        s->diag->loc = loc;
        s->failed = true;
    }
}

/* A misspelt variant in a `when` would drop a flag or a check in silence. */
static bool check_recipe(const struct node *node, struct diag *d)
{
    const struct recipe *recipe = node->today.recipe;
    struct spelling spelling = {recipe, d, false};
    const struct release *release = recipe_release(recipe, node->version.text);
    if (!node->today.archive && !node->working_tree && !release->needs_no_source) {
        diag_at(d, release->loc, "the recipe gives no source for %s", node_label(d->arena, node));
        return diag_hint(d, "if it needs none, say `source: none`");
    }
    recipe_each_term(recipe, check_spelling, &spelling);
    return !spelling.failed;
}

static bool refuse_to_build(const struct installer *in, nodes needed, struct diag *d)
{
    strs labels = {0};
    EACH (node, needed)
        PUSH(in->arena, labels, node_id(in->arena, *node));
    diag_fail(d, "no cache has %s, and --cache-only builds nothing",
              strs_phrase(in->arena, labels, "or", 6));
    strs_extend(in->arena, &d->notes, in->caches->problems);
    EACH (node, needed)
        caches_explain_miss(in->caches, (*node)->name, d);
    if (!in->host->config->caches.n)
        diag_hint(d, "name one under `caches` in the configuration");
    return false;
}

struct plan_options install_plan_options(const struct installer *in, bool is_root)
{
    return (struct plan_options){.root = in->store->root,
                                 .settings = &in->host->config->store,
                                 .tests = in->options.tests && is_root};
}

bool install_preflight(struct installer *in, const struct graph *graph, install_plans *out,
                       struct diag *d)
{
    struct arena *a = in->arena;
    nodes needed = install_in_use(a, graph, STATE(TO_BUILD)),
          externals = install_in_use(a, graph, STATE(EXTERNAL));
    if (in->options.cache_only && needed.n)
        return refuse_to_build(in, needed, d);
    if (install_in_use(a, graph, STATES_MISSING).n && !root_check_path(in->store->root, d))
        return false;
    EACH (node, needed)
        if (!store_may_mend(in->store, *node, d))
            return false;
    EACH (root, graph->roots)
        if (in->options.tests && (*root)->install.state != NODE_TO_BUILD)
            diag_warn(d,
                      "%s is not built now, so --test runs nothing; `hpcpkg test` tries an install",
                      node_label(a, *root));
    EACH (node, externals)
        if (!fs_is_dir((*node)->install.prefix))
            return diag_at(d, (*node)->today.declared_at,
                           "the external %s is said to be in %s, which is not a folder",
                           node_label(a, *node), (*node)->install.prefix);
    if (!host_confirm_compilers(in->host, needed, d))
        return false;
    bool ok = true;
    for (size_t i = 0; ok && i < needed.n; i++) {
        struct arena scratch = {0}, *own = out ? a : &scratch;
        const struct node *node = needed.at[i];
        struct plan plan;
        struct plan_options options = install_plan_options(in, graph_has_root(graph, node));
        ok = plan_make(own, in->host, node, &options, &plan, d) && check_recipe(node, d) &&
             usage_from_recipe(own, node, &(struct usage){0}, d) &&
             check_programs(own, in, &plan, d);
        if (ok && out)
            PUSH(a, *out, plan);
        arena_free(&scratch);
    }
    return ok;
}

struct pending {
    nodes missing;
    enum lifecycle for_short_names;
};

static bool note_as_pending(void *context, struct store *store, struct profiles *p, struct diag *d)
{
    const struct pending *pending = context;
    (void)d;
    EACH (node, pending->missing)
        if (!store_present(store, (*node)->hash)) {
            struct note *note = profiles_edit_note(p, (*node)->hash);
            note->lifecycle = LIFECYCLE_PENDING;
            note->for_short_names = pending->for_short_names;
        }
    return true;
}

static void probe_sandbox(struct installer *in)
{
    in->sandbox = sandbox_probe(in->arena);
    const char *gaps = sandbox_gaps(in->sandbox);
    if (gaps)
        observer_notice(
            in->observer,
            str_fmt(
                in->arena,
                "builds can %s, as this kernel allows no full sandbox; `sandbox: false` hides this notice",
                gaps));
}

static const struct node *as_stored(struct remake *r, const struct node *node,
                                    const struct node *was)
{
    const struct node *stored = install_is_missing(was) ? store_get(r->context, was->hash) : NULL;
    if (!stored)
        return node;
    struct node *copy = node_copy(r->arena, node);
    store_place_as(copy, stored);
    return copy;
}

struct graph install_as_stored(struct store *store, const struct graph *graph)
{
    struct remake remake = {.arena = store->arena, .edit = as_stored, .context = store};
    return remake_graph(&remake, graph);
}

static bool run_tasks(struct installer *in, struct install_order *order, nodes needed,
                      struct diag *d)
{
    if (needed.n && in->options.sandboxed)
        probe_sandbox(in);
    struct tasks ts = tasks_open(in, needed, order->as_dependency ? (nodes){0} : order->graph.roots,
                                 in->options.batch ? GOAL_INSTALL_IN_BATCH : GOAL_INSTALL);
    bool ok = schedule_run(&ts, d);
    struct map unchanged = {0};
    EACH (t, ts.all)
        if ((*t)->is_unchanged)
            map_add(in->arena, &unchanged, (*t)->node->hash);
    EACH (node, needed)
        if ((*node)->install.state == NODE_TO_BUILD && !map_get(&unchanged, (*node)->hash))
            PUSH(in->arena, order->built, *node);
    return ok;
}

bool install_graph(struct installer *in, struct install_order *order, struct diag *d)
{
    struct publisher *pub = &in->publisher;
    nodes needed = install_in_use(in->arena, &order->graph, STATES_MISSING),
          installed = install_in_use(in->arena, &order->graph, STATE(INSTALLED));
    nodes stale = publish_lacking(pub, installed);
    struct pending pending = {needed, order->meanwhile};
    struct lock lock;
    if (!needed.n && !stale.n)
        return true;
    bool entered = publisher_enter(pub, LOCK_SHARED, &lock, d), ok = entered;
    EACH (node, installed)
        if (ok && !store_get(in->store, (*node)->hash))
            ok = diag_fail(d, "%s has just been uninstalled; run this command again",
                           node_id(in->arena, *node));
    if (order->meanwhile && needed.n)
        ok = ok && publish_change(pub, (struct profiles_edit){note_as_pending, &pending}, d);
    EACH (node, stale)
        ok = ok && publish_install(pub, *node, d);
    ok = ok && run_tasks(in, order, needed, d);
    ok = entered && publish_rest(pub, ok ? d : &(struct diag){.arena = in->arena}) && ok;
    lock_release(&lock);
    if (ok)
        order->graph = install_as_stored(in->store, &order->graph);
    return ok;
}

bool install_fetch(struct installer *in, nodes list, struct diag *d)
{
    if (list.n && !store_prepare(in->store, d))
        return false;
    struct tasks ts = tasks_open(in, list, (nodes){0}, GOAL_FETCH);
    return schedule_run(&ts, d);
}
