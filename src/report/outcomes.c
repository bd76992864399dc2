#include "report/outcomes.h"

#include "slurm/job_files.h"
#include "store/paths.h"
#include "util/fs.h"
#include "util/proc.h"

enum result { REUSED, BUILT, RESTORED, FAILED, SKIPPED, RESULT_COUNT };
static const char *const RESULTS[] = {"reused", "built", "restored", "failed", "skipped"};

struct outcome {
    const struct node *node;
    enum result result;
    enum suite_result suite;
    double seconds;
    const char *reason, *detail, *log;
};

static const char *whole_text(struct arena *a, const struct diag *d)
{
    strs lines =
        STRS(a, d->loc.file ? str_fmt(a, "%s: %s", loc_text(a, d->loc), d->message) : d->message);
    strs_extend(a, &lines, d->notes);
    return strs_join(a, lines, "\n");
}

static void note_end(struct outcomes *o, struct outcome *it, const struct event *e)
{
    struct arena *a = o->arena;
    const struct node *node = it->node;
    bool restored = node->install.state == NODE_CACHED;
    it->seconds = e->seconds;
    it->suite = e->suite;
    it->reason = NULL;
    if (e->kind == EVENT_SKIPPED) {
        it->reason = str_fmt(a, "it needs %s", e->text);
    } else if (e->kind == EVENT_FAILED) {
        const char *log = plan_log_path(a, node, o->root),
                   *job = job_files_for(a, node, o->root).output;
        it->result = FAILED;
        it->reason = e->diag->message;
        it->detail = whole_text(a, e->diag);
        it->log = !fs_is_absent(log) ? log : !fs_is_absent(job) ? job : NULL;
    } else if (e->kind == EVENT_FOUND || e->kind == EVENT_UNCHANGED) {
        it->result = REUSED;
    } else {
        it->result = restored ? RESTORED : BUILT;
        it->log = meta_path(a, node->install.prefix, META_BUILD_LOG);
    }
}

static void notify(void *context, const struct event *e)
{
    struct outcomes *o = context;
    struct outcome *it = e->node ? map_get(&o->by_hash, e->node->hash) : NULL;
    if (it && event_is_outcome(e) && e->kind != EVENT_FETCHED)
        note_end(o, it, e);
    o->next.notify(o->next.context, e);
}

struct observer outcomes_observer(struct outcomes *o)
{
    return (struct observer){notify, o};
}

void outcomes_expect(struct outcomes *o, const struct graph *graph)
{
    nodes list = install_in_use(o->arena, graph, STATES_MISSING | STATE(INSTALLED));
    size_t kept = 0;
    o->by_hash = (struct map){0};
    EACH (earlier, o->list) /* what an attempt has left undone, the next may do in another way */
        if ((*earlier)->result != SKIPPED) {
            map_put(o->arena, &o->by_hash, (*earlier)->node->hash, *earlier);
            o->list.at[kept++] = *earlier;
        }
    o->list.n = kept;
    EACH (node, list) {
        if (map_get(&o->by_hash, (*node)->hash))
            continue;
        struct outcome *it = NEW(o->arena, struct outcome);
        bool there = (*node)->install.state == NODE_INSTALLED;
        *it = (struct outcome){.node = *node,
                               .result = there ? REUSED : SKIPPED,
                               .reason = there ? NULL : "the install stopped first"};
        PUSH(o->arena, o->list, it);
        map_put(o->arena, &o->by_hash, (*node)->hash, it);
    }
}

test_cases outcomes_cases(const struct outcomes *o, const struct diag *error)
{
    struct arena *a = o->arena;
    test_cases cases = {0};
    bool blamed = false;
    EACH (each, o->list) {
        const struct outcome *it = *each;
        struct test_case build = {
            .group = "build", .name = node_id(a, it->node), .seconds = it->seconds};
        struct test_case suite = {.group = "test", .name = build.name};
        if (it->result == FAILED) {
            struct test_case *failed = it->suite == SUITE_FAILED ? &suite : &build;
            failed->failure = it->reason;
            failed->output = it->detail;
            blamed = true;
        } else {
            build.skipped = it->result == SKIPPED ? it->reason : NULL;
            build.output = RESULTS[it->result];
        }
        PUSH(a, cases, build);
        if (it->suite != SUITE_NOT_RUN)
            PUSH(a, cases, suite);
    }
    if (error && !blamed)
        PUSH(a, cases, {"hpcpkg", "install", 0, error->message, NULL, whole_text(a, error), {0}});
    return cases;
}

json_t *outcomes_summary(const struct outcomes *o, const struct diag *error)
{
    json_t *packages = json_array(), *counts = json_object();
    json_int_t totals[RESULT_COUNT] = {0};
    EACH (each, o->list) {
        const struct outcome *it = *each;
        json_t *item = json_pack("{s:s, s:s, s:s, s:s, s:f}", "name", it->node->name, "version",
                                 it->node->version.text, "hash", it->node->hash, "outcome",
                                 RESULTS[it->result], "seconds", it->seconds);
        json_put(item, "reason", it->reason);
        json_put(item, "log", it->log);
        json_array_append_new(packages, item);
        totals[it->result]++;
    }
    for (size_t i = 0; i < RESULT_COUNT; i++)
        json_object_set_new(counts, RESULTS[i], json_integer(totals[i]));
    return json_pack("{s:b, s:f, s:f, s:o, s:o, s:o}", "ok", !error, "seconds",
                     proc_clock() - o->started, "cpu_seconds", proc_children_cpu(), "error",
                     json_text(error ? whole_text(o->arena, error) : NULL), "counts", counts,
                     "packages", packages);
}

bool outcomes_keep_logs(struct outcomes *o, const char *dir, struct diag *d)
{
    bool ok = fs_make_dirs(dir, d);
    EACH (each, o->list) {
        struct outcome *it = *each;
        const char *copy = str_fmt(o->arena, "%s/%s-%s-%.*s.log", dir, it->node->name,
                                   it->node->version.text, SHORT_HASH, it->node->hash);
        if (ok && it->log && (ok = fs_copy(it->log, copy, 0666, d)))
            it->log = copy;
    }
    return ok;
}
