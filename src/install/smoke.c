#include "install/smoke.h"

#include "build/checks.h"
#include "build/environment.h"
#include "graph/match.h"
#include "host/place.h"
#include "install/worker.h"
#include "store/record.h"
#include "util/fs.h"
#include "util/proc.h"
#include "util/tree.h"

#include <stdlib.h>

struct trial {
    struct arena *arena;
    struct plan plan;
    const struct check *test;
};

static void run_trial(void *context, struct observer observer)
{
    const struct trial *t = context;
    struct diag d = {.arena = t->arena};
    const char *output = "";
    bool ok = check_run(t->arena, &t->plan, t->test, &output, &d);
    d.notes.n = 0;
    observer_tell(
        observer,
        (struct event){.kind = ok ? EVENT_PASSED : EVENT_FAILED, .text = output, .diag = &d});
}

/* Recipes say what an install exports, and the host what its externals need. */
static bool attach_recipes(const struct smoke *s, const struct node *install, struct diag *d)
{
    nodes all = node_closure(s->arena, install, DEP_ANY, DEP_ANY);
    PUSH(s->arena, all, install);
    EACH (node, all) {
        if (!repos_find(s->host->repos, (*node)->name, &(*node)->here->recipe, d))
            return false;
        if (!(*node)->here->recipe)
            (*node)->here->recipe = place_kept_recipe(s->arena, *node);
    }
    return true;
}

/* One of the install's own dependencies if that fits, else the newest install that does. */
static const struct node *find_helper(const struct smoke *s, const struct node *install,
                                      const struct spec *spec)
{
    nodes candidates = store_installs(s->store, spec->terms.at[0].name, false);
    nodes own = node_closure(s->arena, install, DEP_ANY, DEP_ANY);
    EACH (node, own)
        PUSH(s->arena, candidates, *node);
    for (size_t i = candidates.n; i-- > 0;)
        if (node_satisfies(s->arena, candidates.at[i], spec))
            return candidates.at[i];
    return NULL;
}

static bool make_scratch(struct arena *a, const struct recipe *recipe, struct plan *plan,
                         struct diag *d)
{
    char *dir = str_fmt(a, "%s/hpcpkg-test-XXXXXX", str_or(getenv("TMPDIR"), "/tmp"));
    const char *files = path_join(a, recipe->dir, "tests");
    if (!mkdtemp(dir))
        return diag_errno(d, "cannot make the folder %s", dir);
    plan->stage = dir;
    plan->source_dir = path_join(a, dir, "tmp");
    if (!fs_make_dirs(plan->source_dir, d))
        return false;
    EACH (path, recipe->test_files)
        if (!tree_copy(*path, path_join(a, plan->source_dir, path_base(*path)), d))
            return false;
    return !fs_is_dir(files) || tree_copy(files, plan->source_dir, d);
}

static void ignore_event(void *context, const struct event *event)
{
    (void)context;
    (void)event;
}

static bool run_one(const struct smoke *s, const struct node *install, const struct check *test,
                    struct smoke_result *result, struct diag *d)
{
    struct arena *a = s->arena;
    struct trial trial = {.arena = a, .test = test};
    struct worker worker;
    nodes used = {0};
    PUSH(a, used, install);
    EACH (spec, test->helpers) {
        const struct node *helper = find_helper(s, install, spec);
        if (!helper) {
            result->outcome = SMOKE_SKIPPED;
            result->detail = str_fmt(a, "it needs `hpcpkg install %s`", spec_text(a, spec));
            return true;
        }
        PUSH(a, used, helper);
        if (!attach_recipes(s, helper, d))
            return false;
    }
    /* In a worker, so that no server that a test starts outlives it. */
    bool ok = make_scratch(a, install->here->recipe, &trial.plan, d) &&
              environment_for_use(a, used, &trial.plan, d) &&
              environment_prepare(a, &trial.plan, d) &&
              worker_start(a, &worker, install, run_trial, &trial, d);
    if (ok) {
        while (worker_listen(&worker, (struct observer){ignore_event, NULL}))
            continue;
        worker_finish(&worker);
        result->outcome = worker.outcome.kind == EVENT_PASSED ? SMOKE_PASSED : SMOKE_FAILED;
        result->output = str_or(worker.outcome.text, "");
        if (result->outcome == SMOKE_FAILED)
            result->detail = check_failure_text(a, test, worker.outcome.diag->message);
    }
    if (trial.plan.stage)
        tree_remove(trial.plan.stage, &(struct diag){.arena = a});
    return ok;
}

bool smoke_run(const struct smoke *s, const struct node *install, struct diag *d)
{
    if (!attach_recipes(s, install, d) ||
        (!install->here->recipe &&
         !repos_need(s->host->repos, install->name, &install->here->recipe, d)))
        return false;
    struct applier ap = applier_for(s->arena, install, d);
    /* A recipe with no tests of its own has at least its checks. */
    checks tests =
        apply_checks(&ap, install->here->recipe->tests.n ? install->here->recipe->tests
                                                         : install->here->recipe->checks);
    EACH (test, tests) {
        double started = proc_clock();
        struct smoke_result result = {.name = str_or(test->name, check_text(s->arena, test)),
                                      .output = ""};
        if (ap.failed || !run_one(s, install, test, &result, d))
            return false;
        result.seconds = proc_clock() - started;
        s->report(s->context, &result);
    }
    return true;
}
