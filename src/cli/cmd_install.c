#include "cli/how_to_use.h"
#include "cli/output.h"
#include "cli/print_graph.h"
#include "cli/print_plan.h"
#include "cli/session.h"
#include "cli/slurm_options.h"
#include "graph/json.h"
#include "install/scratch_build.h"
#include "manage/deploy.h"
#include "report/outcomes.h"
#include "util/fs.h"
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
            !choice_is_default(node->today.recipe, node, choice))
            PUSH(a, lost, choice->name);
    if (lost.n)
        print_status(a, "Leaving out", "%s from %s, which has %s by default",
                     strs_phrase(a, lost, "and", lost.n), node->name, lost.n > 1 ? "them" : "it");
}

static void announce(struct arena *a, const struct graph *graph, size_t builds, double seconds)
{
    size_t counts[NODE_STATE_COUNT] = {0};
    strs parts = STRS(a, builds ? str_fmt(a, "%zu to build", builds) : "nothing to build");
    nodes used = install_in_use(a, graph, ~0U);
    EACH (node, used)
        counts[(*node)->install.state]++;
    if (counts[NODE_CACHED])
        PUSH(a, parts, str_fmt(a, "%zu to restore", counts[NODE_CACHED]));
    if (counts[NODE_INSTALLED])
        PUSH(a, parts, str_fmt(a, "%zu already installed", counts[NODE_INSTALLED]));
    if (counts[NODE_EXTERNAL])
        PUSH(a, parts, str_fmt(a, "%zu from the host", counts[NODE_EXTERNAL]));
    print_status(a, "Resolved", "%zu package%s in %s (%s)", used.n, plural(used.n),
                 seconds_text(a, seconds), strs_join(a, parts, ", "));
    EACH (node, used)
        if ((*node)->install.state == NODE_TO_BUILD)
            announce_lost_defaults(a, *node);
        else if (node_origin(*node) == FROM_RELINKING)
            print_status(a, "Using", "%s, which was relinked and not built from source",
                         node_id(a, *node));
    /* Which libraries are the host's matters to the user; which tools are seldom does. */
    struct map told = {0};
    EACH (node, used)
        EACH (edge, (*node)->deps)
            if (builds && (edge->types & DEP_RUNTIME) &&
                edge->node->install.state == NODE_EXTERNAL && map_add(a, &told, edge->node->hash))
                print_status(a, "Using", "the host's %s in %s", node_label(a, edge->node),
                             edge->node->install.prefix);
}

static bool check_options(struct session *s)
{
    const char *until = s->call.options[OPT_UNTIL], *only = s->call.options[OPT_ONLY];
    strs phases = STRS(s->arena, "patch");
    for (size_t i = 0; i < PHASE_COUNT; i++)
        PUSH(s->arena, phases, PHASE_NAMES[i]);
    if (given(s, OPT_CACHE_ONLY) && given(s, OPT_NO_CACHE))
        return diag_input(s->diag, "--cache-only and --no-cache leave nothing to install from");
    if (until && !strs_has(phases, until)) {
        diag_input(s->diag, "there is no phase `%s`", until);
        return diag_suggest(s->diag, until, phases, "phases");
    }
    if (only && !str_eq(only, "dependencies"))
        return diag_input(s->diag, "--only takes `dependencies`, not `%s`", only);
    if (until && only)
        return diag_input(s->diag, "--only dependencies leaves no build for --until to stop");
    if ((until || given(s, OPT_SOURCE)) && (given(s, OPT_SLURM) || given(s, OPT_CACHE_ONLY)))
        return diag_input(s->diag,
                          "--%s builds here, so it does not go with --slurm or --cache-only",
                          until ? "until" : "source");
    if (given(s, OPT_SOURCE) && given(s, OPT_FILE))
        return diag_input(s->diag,
                          "a stack is what its lock says, so --source does not go with -f");
    return true;
}

static bool resolve_request(struct session *s, struct installer *in, struct install_order *order)
{
    if (given(s, OPT_JOB))
        return slurm_options_read_job(s, in, order);
    return (given(s, OPT_SOURCE) ? session_resolve_trees : session_resolve)(s, &order->graph);
}

static bool stop_early(struct session *s, struct installer *in, const struct graph *asked)
{
    const char *until = s->call.options[OPT_UNTIL];
    nodes roots = install_as_stored(&s->store, asked).roots;
    EACH (root, roots) {
        const char *label = node_label(s->arena, *root), *dir;
        if ((*root)->working_tree && store_get(&s->store, (*root)->hash)) {
            diag_input(s->diag, "%s is installed from that tree, so its build cannot stop early",
                       label);
            return diag_hint(s->diag, "leave out --until, or uninstall it first");
        }
        if ((*root)->install.state != NODE_TO_BUILD)
            print_status(s->arena, "Note", "%s needs no build, so --until has none to stop", label);
        else if (scratch_build_until(in, *root, until, &dir, s->diag))
            print_status(s->arena, "Stopped", "%s after %s, in %s", label, until, dir);
        else
            return false;
    }
    return true;
}

/* What has been installed so far, by any of the command's attempts. */
struct tally {
    nodes built, restored;
};

static void add_installed(struct session *s, nodes list, nodes *to)
{
    EACH (node, list)
        if (store_get(&s->store, (*node)->hash))
            PUSH(s->arena, *to, *node);
}

static bool install(struct session *s, struct outcomes *outcomes, struct tally *tally)
{
    struct arena *a = s->arena;
    struct installer in;
    struct install_order order = {0};
    const struct graph *graph = &order.graph;
    install_plans plans = {0};
    bool needs_only = given(s, OPT_ONLY) || given(s, OPT_UNTIL);
    enum extent extent = given(s, OPT_JOB)                    ? DEPLOY_JOB
                         : needs_only || given(s, OPT_SELECT) ? DEPLOY_PART
                                                              : DEPLOY_WHOLE;
    if (!check_options(s) || !session_installer(s, &in) || !slurm_options_set_up(s, &in) ||
        !resolve_request(s, &in, &order))
        return false;
    in.options.builds_instead = !in.options.cache_only && extent != DEPLOY_JOB;
    outcomes->next = in.observer;
    in.observer = outcomes_observer(outcomes);
    s->progress.logs_of = given(s, OPT_VERBOSE) ? s->root : NULL;
    struct graph asked = *graph;
    if (needs_only)
        order = (struct install_order){.graph = install_graph_of_needs(a, asked.roots),
                                       .as_dependency = true};
    outcomes_expect(outcomes, graph);
    if (!install_preflight(&in, graph, given(s, OPT_DRY_RUN) ? &plans : NULL, s->diag))
        return false;
    print_warnings(s->diag);
    if (given(s, OPT_DRY_RUN))
        return dry_run(s, graph, plans);
    host_close(&s->host);
    size_t builds = install_in_use(a, graph, STATE(TO_BUILD)).n;
    nodes restored = install_in_use(a, graph, STATE(CACHED));
    announce(a, graph, builds, proc_clock() - outcomes->started);
    s->progress.total = s->progress.done + builds + restored.n;
    bool ok = deploy(&in, &order, s->stack_roots, extent, s->diag) &&
              (!given(s, OPT_UNTIL) || stop_early(s, &in, &asked));
    session_end_work(s, &in);
    add_installed(s, order.built, &tally->built);
    add_installed(s, restored, &tally->restored);
    if (ok && extent == DEPLOY_WHOLE)
        say_how_to_use(s, graph);
    if (!ok || !given(s, OPT_JSON))
        return ok;
    json_t *result = graph_to_json(a, graph);
    json_object_set_new(result, "built", hashes_to_json(tally->built));
    json_object_set_new(result, "restored", hashes_to_json(tally->restored));
    return print_json(a, result);
}

static bool write_reports(struct session *s, struct outcomes *outcomes, const struct diag *error,
                          struct diag *d)
{
    const char *const *paths = s->call.options;
    if ((paths[OPT_LOGS] && !outcomes_keep_logs(outcomes, paths[OPT_LOGS], d)) ||
        (paths[OPT_JUNIT] &&
         !junit_write(paths[OPT_JUNIT], "hpcpkg install", outcomes_cases(outcomes, error), d)))
        return false;
    return !paths[OPT_SUMMARY] ||
           fs_write_named(paths[OPT_SUMMARY],
                          json_pretty(s->arena, outcomes_summary(outcomes, error)), d);
}

static bool run(struct session *s)
{
    struct outcomes outcomes = {.arena = s->arena, .started = proc_clock()};
    struct diag problem = {.arena = s->arena};
    /* Opened here, so that a bad stack file or configuration is reported like any other failure. */
    bool ok = session_open(s, NEEDS_STORE);
    outcomes.root = s->root;
    for (struct tally tally = {0}; ok && !install(s, &outcomes, &tally);)
        ok = session_builds_instead(s);
    if (given(s, OPT_DRY_RUN) || write_reports(s, &outcomes, ok ? NULL : s->diag, &problem))
        return ok;
    print_diag(&problem, NULL);
    return false;
}

const struct command CMD_INSTALL = {
    .name = "install",
    .arguments = "SPEC...",
    .summary = "Build and install packages, with their dependencies",
    .details =
        "What is installed is reused, unless it is named and its recipe has changed, or it lacks a patch that fixes something. What a binary cache has is restored, or built if it would not work here. An install counts only once its libraries pass the link "
        "audit and its recipe's checks hold. An MPI that is the host's own is not built, but gets a module. "
        "With --slurm, each package is built in a job of -j cores. With --select, no generation is made.",
    .examples =
        "install ucx+verbs~cuda\ninstall -j 16 ucx@1.18 cflags='-O2 -g'\ninstall --dry-run ucx\n"
        "install -f stack.yaml --locked --junit report.xml\ninstall --slurm -j 32 --partition build openmpi\n"
        "install --source ucx=$HOME/ucx openmpi",
    .options = OPT(JSON) | OPT(FRESH) | OPT(JOBS) | OPT(DRY_RUN) | OPT(KEEP_GOING) | OPT(TEST) |
               OPT(RESUME) | OPT(NO_SANDBOX) | STACK_OPTIONS | OPT(CACHE_ONLY) | OPT(NO_CACHE) |
               OPT(JUNIT) | OPT(SUMMARY) | OPT(LOGS) | OPT(SLURM) | OPT(ACCOUNT) | OPT(PARTITION) |
               OPT(TIME) | OPT(JOB) | OPT(SOURCE) | OPT(VERBOSE) | OPT(KEEP_STAGE) | OPT(UNTIL) |
               OPT(ONLY) | OPT(SELECT),
    .least = 1,
    .run = run,
};
