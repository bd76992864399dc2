#include "slurm/job_files.h"

#include "fetch/mirror.h"
#include "stack/review.h"
#include "store/paths.h"
#include "util/fs.h"
#include "util/proc.h"
#include "util/stored.h"

#include <stdlib.h>
#include <unistd.h>

static const struct stored_format RESULT_FORMAT = {1, false};
/* The one spec of an order. */
#define REQUESTED "requested"
#define DEPENDENCY "dependency"

static const char *result_path(struct arena *a, const char *order)
{
    return str_fmt(a, "%s.result", order);
}

struct job_files job_files_for(struct arena *a, const struct node *node, const char *root)
{
    const char *prefix = node->install.prefix,
               *order = root_log_path(a, root, prefix, str_fmt(a, ".slurm.%u.job", getuid()));
    return (struct job_files){order, result_path(a, order),
                              root_log_path(a, root, prefix, ".slurm.log")};
}

bool job_write_order(const char *path, const struct node *node, bool requested, struct diag *d)
{
    struct arena *a = d->arena;
    struct locked_stack own = {.specs = STRS(a, requested ? REQUESTED : DEPENDENCY)};
    PUSH(a, own.roots, node);
    locked_stack_finish(a, &own);
    const char *text = lockfile_text(a, &own);
    return fs_replace(path, text, strlen(text), d);
}

void job_read_result(const char *path, struct task *t)
{
    struct arena scratch = {0};
    json_t *value;
    fs_look_again(path);
    if (stored_read(path, RESULT_FORMAT, &value, &(struct diag){.arena = &scratch}) == STORED_OK) {
        const json_t *passed = json_object_get(value, "suite_passed");
        t->started = proc_clock() - json_number_value(json_object_get(value, "seconds"));
        t->suite = !passed ? SUITE_NOT_RUN : json_is_true(passed) ? SUITE_PASSED : SUITE_FAILED;
    }
    json_decref(value);
    arena_free(&scratch);
}

struct reporter {
    struct arena *arena;
    const char *path;
    struct observer next;
};

static void report(void *context, const struct event *event)
{
    const struct reporter *r = context;
    if (event_is_outcome(event) && event->kind != EVENT_FETCHED) {
        json_t *result = json_pack("{s:f}", "seconds", event->seconds);
        if (event->suite != SUITE_NOT_RUN)
            json_object_set_new(result, "suite_passed", json_boolean(event->suite == SUITE_PASSED));
        const char *text = stored_text(r->arena, RESULT_FORMAT, result);
        fs_replace(r->path, text, strlen(text), &(struct diag){.arena = r->arena});
    }
    observer_tell(r->next, *event);
}

/* Slurm has been seen to start a job whose dependency had failed. */
static bool check_needs(struct arena *a, const struct node *node, struct diag *d)
{
    nodes needs = install_needs(a, node);
    EACH (need, needs)
        if (install_is_missing(*need))
            return diag_fail(d, "%s needs %s, which is not in the store", node_label(a, node),
                             node_id(a, *need));
    return true;
}

static bool check_host(const struct review *review, const struct node *node, struct diag *d)
{
    const char *exported = str_or(getenv("SLURM_EXPORT_ENV"), "ALL");
    strs faults = {0};
    review_blame(review, node, &faults);
    if (!faults.n)
        return true;
    diag_input(d, "%s cannot build %s as it was resolved", fs_host_name(), node_id(d->arena, node));
    strs_extend(d->arena, &d->notes, faults);
    return str_starts(exported, "ALL")
               ? false
               : diag_hint(
                     d,
                     "the job was submitted with --export=%s, so it lacks the modules that were loaded",
                     exported);
}

bool job_take_order(struct installer *in, const struct world *world, const char *path,
                    struct install_order *out, struct diag *d)
{
    struct arena *a = in->arena;
    struct review review = {.arena = a, .world = world};
    struct locked_stack order;
    /* An earlier job on this node may have looked for these files before they were there. */
    fs_look_again(path);
    if (!lockfile_read(a, path, &order, d))
        return false;
    if (order.roots.n != 1)
        return diag_input(d, "%s is not the file of a job", path);
    EACH (source, order.roots.at[0]->sources)
        if (mirror_file_name(a, source))
            fs_look_again(path_join(a, in->sources->cache, mirror_file_name(a, source)));
    if (!review_lockfile(&review, &order, d) || !check_needs(a, order.roots.at[0], d) ||
        !check_host(&review, order.roots.at[0], d))
        return false;
    struct reporter *reporter = NEW(a, struct reporter);
    *reporter = (struct reporter){a, result_path(a, path), in->observer};
    in->observer = (struct observer){report, reporter};
    out->as_dependency = !str_eq(order.specs.at[0], REQUESTED);
    out->graph = order.graph;
    return true;
}
