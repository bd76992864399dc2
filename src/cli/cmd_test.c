#include "cli/output.h"
#include "cli/session.h"
#include "install/smoke.h"

enum { LINES_SHOWN = 20 };

struct tally {
    struct arena *arena;
    size_t counts[SMOKE_SKIPPED + 1];
    json_t *results;
};

static void report(void *context, const struct smoke_result *r)
{
    static const char *const outcomes[] = {"passed", "failed", "skipped"};
    struct tally *t = context;
    struct arena *a = t->arena;
    json_t *item = json_pack("{s:s, s:f}", "outcome", outcomes[r->outcome], "seconds", r->seconds);
    json_put(item, "name", r->name);
    json_put(item, "detail", r->detail);
    json_put(item, "output", r->output);
    json_array_append_new(t->results, item);
    t->counts[r->outcome]++;
    if (r->outcome == SMOKE_PASSED) {
        print_status(a, "Passed", "%s in %s", r->name, seconds_text(a, r->seconds));
    } else if (r->outcome == SMOKE_SKIPPED) {
        print_status(a, "Skipped", "%s: %s", r->name, r->detail);
    } else {
        struct diag d = {.arena = a, .message = r->detail};
        strs lines = str_split(a, r->output, "\r\n");
        for (size_t i = lines.n > LINES_SHOWN ? lines.n - LINES_SHOWN : 0; i < lines.n; i++)
            diag_note(&d, "| %s", lines.at[i]);
        print_diag(&d, r->name);
    }
}

static bool run(struct session *s)
{
    struct node *install;
    if (!session_one_install(s, &install))
        return false;
    struct tally t = {.arena = s->arena, .results = json_array()};
    bool ran =
        smoke_run(&(struct smoke){s->arena, &s->store, &s->host, report, &t}, install, s->diag);
    if (ran && given(s, OPT_JSON))
        print_json(s->arena, json_pack("{s:s, s:s, s:O}", "name", install->name, "hash",
                                       install->hash, "tests", t.results));
    json_decref(t.results);
    if (ran)
        print_status(s->arena, "Tested", "%s: %zu passed, %zu failed, %zu skipped",
                     node_id(s->arena, install), t.counts[SMOKE_PASSED], t.counts[SMOKE_FAILED],
                     t.counts[SMOKE_SKIPPED]);
    return ran && !t.counts[SMOKE_FAILED];
}

const struct command CMD_TEST = {
    .name = "test",
    .arguments = "SPEC",
    .summary = "Run a recipe's smoke tests against an install",
    .details =
        "Each runs in a scratch folder and a clean environment, and its output has to match. "
        "A recipe with no `tests` has its `checks` run again.",
    .examples = "test ucx",
    .options = OPT(JSON),
    .least = 1,
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = run,
};
