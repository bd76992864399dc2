/* The commands that try a package: test and check. */
#include "cli/lookup.h"
#include "cli/output.h"
#include "cli/session.h"
#include "cli/slurm_options.h"
#include "modules/publish.h"
#include "report/junit.h"
#include "testing/tester.h"
#include "util/fs.h"
#include "util/pattern.h"

enum { LINES_SHOWN = 20 };

struct tally {
    struct arena *arena;
    size_t counts[TEST_SKIPPED + 1];
    json_t *results;
    const struct node *install;
    test_cases cases;
    bool used_two_nodes;
};

static void report(void *context, const struct test_result *r)
{
    static const char *const outcomes[] = {"passed", "failed", "skipped"};
    struct tally *t = context;
    struct arena *a = t->arena;
    json_t *item = json_pack("{s:s, s:f}", "outcome", outcomes[r->outcome], "seconds", r->seconds);
    json_put(item, "name", r->name);
    json_put(item, "detail", r->detail);
    json_put(item, "output", r->output);
    json_t *measured = json_object();
    struct buf shown = {.arena = a};
    EACH (figure, r->figures) {
        json_object_set_new(measured, figure->name, json_real(figure->value));
        buf_fmt(&shown, "%s%s=%.10g", shown.n ? " " : ": ", figure->name, figure->value);
    }
    json_object_set_new(item, "figures", measured);
    json_array_append_new(t->results, item);
    t->counts[r->outcome]++;
    t->used_two_nodes |= r->two_nodes && r->outcome != TEST_SKIPPED;
    PUSH(a, t->cases,
         {node_id(a, t->install), str_dup(a, r->name), r->seconds,
          r->outcome == TEST_FAILED ? str_dup(a, r->detail) : NULL,
          r->outcome == TEST_SKIPPED ? str_dup(a, r->detail) : NULL,
          str_dup(a, str_or(r->output, "")), r->figures});
    if (r->outcome == TEST_PASSED) {
        print_status(a, "Passed", "%s in %s%s", r->name, seconds_text(a, r->seconds),
                     buf_text(&shown));
    } else if (r->outcome == TEST_SKIPPED) {
        print_status(a, "Skipped", "%s: %s", r->name, r->detail);
    } else {
        struct diag d = {.arena = a, .message = r->detail};
        strs lines = str_split(a, r->output, "\r\n");
        for (size_t i = lines.n > LINES_SHOWN ? lines.n - LINES_SHOWN : 0; i < lines.n; i++)
            diag_note(&d, "| %s", lines.at[i]);
        print_diag(&d, r->name);
    }
}

/* Whoever tests an install need not be able to write to its store. */
static void record_owed(struct session *s, const struct node *install, strs owed)
{
    struct diag d = {.arena = s->arena};
    struct publisher pub = session_publisher(s);
    if (!publish_owed(&pub, install, owed, &d))
        diag_warn(s->diag, "the record of %s still lists checks that have now passed: %s",
                  node_id(s->arena, install), diag_line(&d));
}

/* No install has run its checks, and its wrappers are tried with the compiler that builds take. */
static bool test_host_copy(const struct tester *tester, const struct node *found, struct diag *d)
{
    struct node *copy = node_copy(tester->arena, found);
    nodes compilers;
    if (!fs_is_dir(copy->external))
        return diag_fail(d, "the host's %s is said to be in %s, which is not a folder",
                         node_label(tester->arena, copy), copy->external);
    if (!repos_need(tester->host->repos, copy->name, &copy->today.recipe, d) ||
        !host_compilers(tester->host, &compilers, d))
        return false;
    copy->toolchain.compiler = compilers.n ? compilers.at[0] : NULL;
    return tester_check(tester, copy, true, d);
}

static bool test_one(struct session *s, const struct two_nodes *two_nodes,
                     const struct node *install, struct tally *t, json_t *reports)
{
    *t = (struct tally){
        .arena = s->arena, .results = json_array(), .install = install, .cases = t->cases};
    json_array_append_new(reports, json_pack("{s:s, s:s, s:o}", "name", install->name, "hash",
                                             install->hash, "tests", t->results));
    struct tester tester = {
        s->arena, &s->store, &s->host, report, t, two_nodes, s->call.options[OPT_MATCH]};
    strs owed = {0};
    if (install->external ? !test_host_copy(&tester, install, s->diag)
                          : !tester_run(&tester, install, &owed, s->diag))
        return false;
    json_object_set_new(json_array_get(reports, json_array_size(reports) - 1), "owed_checks",
                        json_texts(owed));
    if (owed.n < install->install.owed.n)
        record_owed(s, install, owed);
    print_status(s->arena, "Tested", "%s: %zu passed, %zu failed, %zu skipped",
                 node_id(s->arena, install), t->counts[TEST_PASSED], t->counts[TEST_FAILED],
                 t->counts[TEST_SKIPPED]);
    return true;
}

static bool read_two_nodes(struct session *s, struct two_nodes *two_nodes)
{
    const char *hosts = s->call.options[OPT_HOSTS];
    two_nodes->sysfs = path_absolute(s->arena, NULL, str_or(s->call.options[OPT_SYSFS], "/sys"));
    if (hosts && given(s, OPT_SLURM))
        return diag_input(s->diag, "--hosts and --slurm are two ways to name the nodes; give one");
    if (!slurm_options_read(s))
        return false;
    if (given(s, OPT_SLURM))
        return two_nodes_from_slurm(s->arena, &s->config.slurm, s->call.argv, two_nodes, s->diag);
    return !hosts || two_nodes_of_hosts(s->arena, hosts, two_nodes, s->diag);
}

static bool write_junit(struct session *s, const char *suite, test_cases cases)
{
    return !given(s, OPT_JUNIT) || junit_write(s->call.options[OPT_JUNIT], suite, cases, s->diag);
}

static bool run(struct session *s)
{
    struct two_nodes two_nodes = {0};
    nodes installs = {0};
    const struct node *one = NULL;
    struct spec query;
    if (!names_a_stack(s) && !session_spec(s, &query))
        return false;
    bool several = names_a_stack(s) || spec_roots(s->arena, &query).n > 1;
    if (several ? !lookup_every(s, &installs) : !lookup_one(s, &one))
        return false;
    if (one)
        PUSH(s->arena, installs, one);
    const char *match = s->call.options[OPT_MATCH];
    if (match && pattern_problem(s->arena, match))
        return diag_input(s->diag, "--match `%s`: %s", match, pattern_problem(s->arena, match));
    if (!read_two_nodes(s, &two_nodes))
        return false;
    struct tally t = {0};
    json_t *reports = json_array();
    bool ran = true, passed = true, used_two_nodes = false;
    EACH (install, installs) {
        ran = ran && test_one(s, two_nodes.hosts.n ? &two_nodes : NULL, *install, &t, reports);
        passed &= !t.counts[TEST_FAILED];
        used_two_nodes |= t.used_two_nodes;
    }
    if (ran && match && !t.cases.n)
        ran = diag_fail(s->diag, "no test's name matches `%s`", match);
    if (ran && given(s, OPT_JSON))
        print_json(s->arena, one ? json_incref(json_array_get(reports, 0))
                                 : json_pack("{s:O}", "installs", reports));
    json_decref(reports);
    if (!ran || !write_junit(s, "hpcpkg test", t.cases))
        return false;
    if (two_nodes.hosts.n && !used_two_nodes)
        return diag_fail(s->diag,
                         "no test ran between the two nodes, so nothing is proved of the fabric");
    return passed;
}

const struct command CMD_TEST = {
    .name = "test",
    .arguments = "SPEC...",
    .summary = "Run a recipe's smoke tests against an install",
    .details =
        "Each runs in a scratch folder and a clean environment, and its output has to match. "
        "A recipe with no `tests` has its `checks` run again. So has an install that owes checks, "
        "which the host that made it could not run; those that pass are taken off its record. "
        "A spec that fits no install may name an MPI of the host's, which gets both its checks and its tests. "
        "Tests that need two nodes run only with --hosts or --slurm, from a folder that both nodes see, and fail unless their traffic went over RDMA. A run with either option fails if no such test ran. --slurm uses the job that it runs in, or else asks for one.",
    .examples =
        "test ucx\ntest -f stack.yaml --junit tests.xml\ntest --hosts node1,node2 ucx\ntest --slurm --partition debug openmpi",
    .options = OPT(JSON) | STACK_OPTIONS | OPT(SELECT) | OPT(STACK) | OPT(JUNIT) | OPT(MATCH) |
               OPT(HOSTS) | OPT(SLURM) | OPT(ACCOUNT) | OPT(PARTITION) | OPT(TIME) | OPT(SYSFS),
    .least = 1,
    .of_installs = true,
    .of_host_copies = true,
    .needs = NEEDS_STORE,
    .run = run,
};

static bool check(struct session *s)
{
    struct arena *a = s->arena;
    struct spec spec;
    const struct node *copy;
    if (!given(s, OPT_PREFIX)) {
        diag_input(s->diag, "`check` takes the copy's folder: --prefix DIR");
        return diag_hint(s->diag, "`hpcpkg test SPEC` tries one of hpcpkg's own installs");
    }
    if (!session_spec(s, &spec))
        return false;
    if (spec.terms.n != 1 || !spec.terms.at[0].name || spec.terms.at[0].caret)
        return diag_input(s->diag, "`check` takes the spec of one package, with no `^`");
    const char *prefix = path_absolute(a, NULL, s->call.options[OPT_PREFIX]);
    if (!host_foreign_copy(&s->host, spec.terms.at, prefix, &copy, s->diag))
        return false;
    struct tally t = {.arena = a, .results = json_array(), .install = copy};
    json_t *result = json_pack("{s:s, s:s, s:o, s:o}", "name", copy->name, "version",
                               copy->version.text, "prefix", json_text(prefix), "tests", t.results);
    bool ran = tester_check(&(struct tester){a, &s->store, &s->host, report, &t, NULL, NULL}, copy,
                            given(s, OPT_TESTS), s->diag);
    if (ran && !t.cases.n)
        diag_warn(s->diag, "the recipe has no check for %s, so nothing is proved",
                  node_text(a, copy));
    if (ran)
        print_status(a, "Checked", "%s in %s: %zu passed, %zu failed, %zu skipped",
                     node_label(a, copy), prefix, t.counts[TEST_PASSED], t.counts[TEST_FAILED],
                     t.counts[TEST_SKIPPED]);
    if (t.counts[TEST_FAILED] && !spec.terms.at[0].versions.n)
        diag_warn(s->diag, "the copy was taken for %s; if it is another version, name that",
                  node_label(a, copy));
    if (ran && given(s, OPT_JSON))
        print_json(a, json_incref(result));
    json_decref(result);
    return ran && write_junit(s, "hpcpkg check", t.cases) && !t.counts[TEST_FAILED];
}

const struct command CMD_CHECK = {
    .name = "check",
    .arguments = "SPEC",
    .summary = "Run a recipe's checks against a copy that hpcpkg did not build",
    .details =
        "SPEC says which variants the copy should have; the others are the recipe's defaults. "
        "Name its version too. Otherwise it is taken for the recipe's newest, unless the recipe has `detect` and so can ask the copy.",
    .examples =
        "check --prefix /opt/ucx ucx@1.20.1+verbs\ncheck --prefix /opt/openmpi --tests openmpi@5.0.10~static",
    .options = OPT(JSON) | OPT(PREFIX) | OPT(TESTS) | OPT(JUNIT),
    .least = 1,
    .needs = NEEDS_STORE,
    .run = check,
};
