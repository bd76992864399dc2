#include "testing/tester.h"

#include "audit/checks.h"
#include "build/environment.h"
#include "graph/match.h"
#include "host/place.h"
#include "install/worker.h"
#include "util/fs.h"
#include "util/pattern.h"
#include "util/proc.h"
#include "util/tree.h"

#include <math.h>
#include <stdlib.h>

struct test_run {
    struct arena *arena;
    struct plan plan;
    const struct check *test;
};

static void run_test(void *context, struct observer observer)
{
    const struct test_run *t = context;
    struct diag d = {.arena = t->arena};
    const char *output = "";
    static const enum event_kind kinds[] = {
        [CHECK_HOLDS] = EVENT_PASSED, [CHECK_FAILS] = EVENT_FAILED, [CHECK_OWED] = EVENT_SKIPPED};
    enum check_outcome outcome = check_run(t->arena, &t->plan, t->test, &output, &d);
    d.notes.n = 0;
    observer_tell(observer, (struct event){.kind = kinds[outcome], .text = output, .diag = &d});
}

/* One of the install's own dependencies if that fits, else the newest install that does. */
static const struct node *find_helper(const struct tester *s, const struct node *install,
                                      const struct spec *spec)
{
    nodes candidates = store_usable(s->store, spec->terms.at[0].name, false);
    nodes own = node_closure(s->arena, install, DEP_ANY, DEP_ANY);
    PUSH_ALL(s->arena, candidates, own);
    for (size_t i = candidates.n; i-- > 0;)
        if (node_satisfies(s->arena, candidates.at[i], spec))
            return candidates.at[i];
    return NULL;
}

static bool make_scratch(struct arena *a, const char *parent, const struct recipe *recipe,
                         struct plan *plan, struct diag *d)
{
    char *dir = str_fmt(a, "%s/hpcpkg-test-XXXXXX", parent);
    if (!mkdtemp(dir))
        return diag_errno(d, "cannot make the folder %s", dir);
    plan->stage = dir;
    plan->source_dir = path_join(a, dir, "tmp");
    return checks_copy_files(a, recipe, plan, d);
}

static void ignore_event(void *context, const struct event *event)
{
    (void)context;
    (void)event;
}

static bool read_figures(const struct test_run *t, struct test_result *result, struct diag *d)
{
    EACH (measure, t->test->measures) {
        const char *text = str_or(pattern_find(t->arena, measure->pattern, result->output), "");
        char *end;
        double value = strtod(text, &end);
        if (!*text || *end || !isfinite(value))
            return diag_fail(d, "`%s` finds no number for %s", measure->pattern, measure->name);
        PUSH(t->arena, result->figures, {measure->name, value});
    }
    return true;
}

static void skip(struct test_result *result, const char *why)
{
    result->outcome = TEST_SKIPPED;
    result->detail = why;
}

/* False, with the reason, if the test has failed. In a worker, so that no server that a test starts
 * outlives it. */
static bool run_in_worker(struct test_run *t, const struct node *install,
                          struct test_result *result, struct diag *d)
{
    struct arena *a = t->arena;
    struct worker worker;
    if (!worker_start(a, &worker, install, run_test, t, d))
        return false;
    while (worker_listen(&worker, (struct observer){ignore_event, NULL}))
        continue;
    worker_finish(&worker);
    result->output = str_or(worker.outcome.text, "");
    if (worker.outcome.kind == EVENT_SKIPPED)
        skip(result, worker.outcome.diag->message);
    else if (worker.outcome.kind != EVENT_PASSED)
        return diag_fail(d, "%s", worker.outcome.diag->message);
    return result->outcome == TEST_SKIPPED || read_figures(t, result, d);
}

static bool run_on_two_nodes(const struct two_nodes *two_nodes, struct test_run *t,
                             const struct node *install, struct test_result *result, struct diag *d)
{
    struct traffic before;
    uint64_t sent = 0;
    if (!two_nodes_prepare(two_nodes, &t->plan, t->test->timeout, d) ||
        !two_nodes_read_traffic(two_nodes, &t->plan, t->test->packets, &before, d) ||
        !run_in_worker(t, install, result, d))
        return false;
    if (result->outcome == TEST_SKIPPED || !t->test->packets)
        return true;
    bool moved = two_nodes_check_traffic(two_nodes, &t->plan, &before, &sent, d);
    PUSH(t->arena, result->figures, {"rdma_packets", (double)sent});
    return moved;
}

static bool run_one(const struct tester *s, const struct node *install, const struct check *test,
                    struct test_result *result, struct diag *d)
{
    struct arena *a = s->arena;
    struct test_run run = {.arena = a, .plan = {.host = s->host}, .test = test};
    nodes used = {0};
    if (test->two_nodes && !s->two_nodes) {
        skip(result, "it needs two nodes, from --hosts A,B or --slurm");
        return true;
    }
    PUSH(a, used, install);
    EACH (spec, test->helpers) {
        const struct node *helper = find_helper(s, install, spec);
        if (!helper) {
            skip(result, str_fmt(a, "it needs `hpcpkg install %s`", spec_text(a, spec)));
            return true;
        }
        if (!place_on_host(s->host, &helper, d))
            return false;
        PUSH(a, used, helper);
    }
    /* Two nodes share no temporary folder, but a job's working folder they do. */
    const char *parent =
        test->two_nodes ? path_absolute(a, NULL, ".") : str_or(getenv("TMPDIR"), "/tmp");
    bool ok = make_scratch(a, parent, install->today.recipe, &run.plan, d) &&
              environment_for_use(a, used, &run.plan, d) && environment_prepare(a, &run.plan, d);
    if (ok) {
        struct diag why = {.arena = a};
        EACH (glob, test->inherit)
            env_inherit(a, &run.plan.check_env, *glob);
        if (test->two_nodes ? !run_on_two_nodes(s->two_nodes, &run, install, result, &why)
                            : !run_in_worker(&run, install, result, &why)) {
            result->outcome = TEST_FAILED;
            result->detail = check_failure_text(a, test, why.message);
        }
    }
    if (run.plan.stage)
        tree_remove(run.plan.stage, &(struct diag){.arena = a});
    return ok;
}

/* *unmet gets the names of those that did not pass. */
static bool run_all(const struct tester *s, const struct node *install, checks written, strs *unmet,
                    struct diag *d)
{
    struct applier ap = applier_for(s->arena, install, d);
    checks tests = apply_checks(&ap, written);
    EACH (test, tests) {
        double started = proc_clock();
        struct test_result result = {.name = str_or(test->name, check_text(s->arena, test)),
                                     .output = "",
                                     .two_nodes = test->two_nodes};
        if (s->match && !pattern_find(s->arena, s->match, result.name)) {
            PUSH(s->arena, *unmet, result.name);
            continue;
        }
        if (ap.failed || !run_one(s, install, test, &result, d))
            return false;
        result.seconds = proc_clock() - started;
        s->report(s->context, &result);
        if (result.outcome != TEST_PASSED)
            PUSH(s->arena, *unmet, result.name);
    }
    return true;
}

bool tester_run(const struct tester *s, const struct node *install, strs *owed, struct diag *d)
{
    strs unmet = {0};
    if (!place_on_host(s->host, &install, d))
        return false;
    const struct recipe *recipe = install->today.recipe;
    if (!recipe) /* this says that there is none */
        return repos_need(s->host->repos, install->name, &recipe, d);
    *owed = install->install.owed;
    /* A recipe with no tests of its own has at least its checks. */
    if ((owed->n || !recipe->tests.n) && !run_all(s, install, recipe->checks, &unmet, d))
        return false;
    *owed = owed->n ? unmet : *owed;
    return run_all(s, install, recipe->tests, &(strs){0}, d);
}

static bool names_compiler(struct arena *a, const struct check *check)
{
    strs texts = STRS(a, str_or(check->expect, ""), str_or(check->reject, ""));
    return strstr(strs_join(a, texts, " "), "${compiler.");
}

/* Others often keep libraries in lib64. */
static struct check for_any_layout(struct arena *a, struct check check)
{
    if (check.kind != CHECK_RUN && str_starts(check.text, "lib/"))
        check.text = str_fmt(a, "lib*/%s", str_after(check.text, "lib/"));
    return check;
}

static void warn_of_absent_programs(struct arena *a, const struct node *copy, struct diag *d)
{
    const char *prefix = copy->install.prefix;
    strs dirs = STRS(a, path_join(a, prefix, "bin"), path_join(a, prefix, "sbin")), absent = {0};
    EACH (check, copy->today.recipe->checks)
        if (check->argv.n && !strchr(check->argv.at[0], '/') && node_holds(copy, check->when) &&
            !path_search(a, dirs, check->argv.at[0]))
            strs_add_once(a, &absent, check->argv.at[0]);
    EACH (program, absent)
        diag_warn(d, "%s has no program %s, so a check runs the host's, if there is one", prefix,
                  *program);
}

bool tester_check(const struct tester *s, const struct node *copy, bool tests, struct diag *d)
{
    const struct recipe *recipe = copy->today.recipe;
    checks fair = {0};
    warn_of_absent_programs(s->arena, copy, d);
    EACH (check, recipe->checks) {
        struct test_result result = {.name = check_text(s->arena, check), .output = ""};
        if (!names_compiler(s->arena, check)) {
            PUSH(s->arena, fair, for_any_layout(s->arena, *check));
        } else if (node_holds(copy, check->when)) {
            skip(&result, "it names the compiler, and the copy's own is not known");
            s->report(s->context, &result);
        }
    }
    return place_on_host(s->host, &copy, d) && run_all(s, copy, fair, &(strs){0}, d) &&
           (!tests || run_all(s, copy, recipe->tests, &(strs){0}, d));
}
