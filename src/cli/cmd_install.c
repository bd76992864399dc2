#include "cli/dry_run.h"
#include "cli/how_to_use.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "cli/tree.h"
#include "graph/json.h"
#include "util/proc.h"

static bool dry_run(struct session *s, const struct graph *graph, install_plans plans)
{
    struct arena *a = s->arena;
    if (given(s, OPT_JSON)) {
        json_t *result = graph_to_json(a, graph), *list = json_array();
        EACH (plan, plans)
            json_array_append_new(list, plan_to_json(a, plan));
        json_object_set_new(result, "plans", list);
        return print_json(a, result);
    }
    print_spec_tree(a, graph);
    EACH (plan, plans)
        print_plan(a, plan);
    return true;
}

/* The resolver may switch a feature off to find a solution, and nobody should learn that later. */
static void announce_lost_defaults(struct arena *a, const struct node *node)
{
    strs lost = {0};
    EACH (choice, node->variants)
        if (choice->kind == VARIANT_BOOL && strs_has(choice->values, "false") &&
            !choice_is_default(node, choice))
            PUSH(a, lost, choice->name);
    if (lost.n)
        print_status(a, "Leaving out", "%s from %s, which has %s by default",
                     strs_phrase(a, lost, "and", lost.n), node->name, lost.n > 1 ? "them" : "it");
}

static void announce(struct arena *a, const struct graph *graph, size_t builds, double seconds)
{
    size_t counts[NODE_EXTERNAL + 1] = {0};
    strs parts = STRS(a, builds ? str_fmt(a, "%zu to build", builds) : "nothing to build");
    EACH (node, graph->all)
        counts[(*node)->state]++;
    if (counts[NODE_INSTALLED])
        PUSH(a, parts, str_fmt(a, "%zu already installed", counts[NODE_INSTALLED]));
    if (counts[NODE_EXTERNAL])
        PUSH(a, parts, str_fmt(a, "%zu from the host", counts[NODE_EXTERNAL]));
    print_status(a, "Resolved", "%zu package%s in %s (%s)", graph->all.n, plural(graph->all.n),
                 seconds_text(a, seconds), strs_join(a, parts, ", "));
    EACH (node, graph->all)
        if ((*node)->state == NODE_TO_BUILD)
            announce_lost_defaults(a, *node);
    /* Which libraries are the host's matters to the user; which tools are seldom does. */
    struct map told = {0};
    EACH (node, graph->all)
        EACH (edge, (*node)->deps)
            if (builds && (edge->types & DEP_RUNTIME) && edge->node->state == NODE_EXTERNAL &&
                map_add(a, &told, edge->node->hash))
                print_status(a, "Using", "the host's %s in %s", node_label(a, edge->node),
                             edge->node->prefix);
}

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    struct progress progress = {.arena = a};
    struct installer in;
    struct graph graph;
    install_plans plans = {0};
    double started = proc_clock();
    if (!session_installer(s, progress_observer(&progress), &in) || !session_resolve(s, &graph) ||
        !install_preflight(&in, &graph, &plans, s->diag))
        return false;
    print_warnings(s->diag);
    if (given(s, OPT_DRY_RUN))
        return dry_run(s, &graph, plans);
    announce(a, &graph, plans.n, proc_clock() - started);
    host_close(&s->host);
    progress.total = plans.n;
    bool ok = install_graph(&in, &graph, s->diag);
    progress_end(&progress);
    s->interrupted_by = in.interrupted_by;
    if (!ok)
        return false;
    say_how_to_use(s, &graph);
    if (!given(s, OPT_JSON))
        return true;
    json_t *result = graph_to_json(a, &graph), *built = json_array();
    EACH (plan, plans)
        json_array_append_new(built, json_text(plan->node->hash));
    json_object_set_new(result, "built", built);
    return print_json(a, result);
}

const struct command CMD_INSTALL = {
    .name = "install",
    .arguments = "SPEC...",
    .summary = "Build and install packages, with their dependencies",
    .details =
        "What is installed is reused. An install counts only once its libraries pass the link "
        "audit and its recipe's checks hold.",
    .examples =
        "install ucx+verbs~cuda\ninstall -j 16 ucx@1.18 cflags='-O2 -g'\ninstall --dry-run ucx",
    .options = OPT(JSON) | OPT(FRESH) | OPT(JOBS) | OPT(DRY_RUN) | OPT(KEEP_GOING) | OPT(TEST) |
               OPT(RESUME) | OPT(NO_SANDBOX),
    .least = 1,
    .needs = NEEDS_STORE,
    .run = run,
};
