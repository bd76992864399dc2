#include "install/job.h"

#include "build/execute.h"
#include "graph/network.h"
#include "install/restore.h"
#include "install/worker.h"
#include "store/lock.h"
#include "store/permissions.h"
#include "store/record.h"
#include "util/fs.h"
#include "util/proc.h"
#include "util/tree.h"

#include <unistd.h>

struct reporter {
    struct observer observer;
    double last;
};

static void report_bytes(void *context, double done, double total)
{
    struct reporter *r = context;
    if (proc_clock() - r->last < 0.1)
        return;
    r->last = proc_clock();
    observer_tell(r->observer, (struct event){.kind = EVENT_BYTES, .done = done, .total = total});
}

static void report_phase(void *context, const char *name)
{
    const struct reporter *r = context;
    observer_tell(r->observer, (struct event){.kind = EVENT_PHASE, .text = name});
}

static bool report_waiting(void *context, const char *holder)
{
    const struct reporter *r = context;
    observer_tell(r->observer, (struct event){.kind = EVENT_WAITING, .text = holder});
    return true;
}

static bool fetch(struct job *job, struct reporter *r, const char **path, struct diag *d)
{
    struct sources sources = *job->installer->sources;
    sources.progress = report_bytes;
    sources.context = r;
    bool ok = job->binary ? restore_fetch(&sources, &job->binary, path, d)
                          : sources_fetch(&sources, &job->node->source, path, d);
    EACH (warning, d->warnings)
        observer_tell(r->observer, (struct event){.kind = EVENT_NOTICE, .text = *warning});
    return ok;
}

void job_fetch(void *context, struct observer observer)
{
    struct job *job = context;
    struct diag d = {.arena = job->installer->arena};
    struct reporter r = {.observer = observer};
    const char *path;
    struct stat st;
    report_phase(&r, "fetch");
    if (fetch(job, &r, &path, &d))
        observer_tell(observer,
                      (struct event){.kind = EVENT_FETCHED,
                                     .done = stat(path, &st) == 0 ? (double)st.st_size : 0});
    else
        observer_tell(observer, (struct event){.kind = EVENT_FAILED, .diag = &d});
}

/* What is done in the sandbox. */
struct inner {
    struct job *job;
    struct execution execution;
    const char *source; /* the file to unpack; NULL if there is none, or the stage has it */
};

static bool enter_sandbox(const struct inner *inner, struct diag *d)
{
    const struct installer *in = inner->job->installer;
    const struct sandbox_settings *settings = &in->config->store.sandbox;
    const struct plan *plan = inner->execution.plan;
    strs writable = STRS(d->arena, plan->stage, plan->node->prefix, plan->log);
    strs_extend(d->arena, &writable, settings->writable);
    return !in->contained || sandbox_enter(in->sandbox, writable,
                                           settings->network || node_wants_network(plan->node), d);
}

static void build_contained(void *context, struct observer observer)
{
    struct inner *inner = context;
    const struct plan *plan = inner->execution.plan;
    struct diag d = {.arena = inner->job->installer->arena};
    struct reporter r = {.observer = observer};
    inner->execution.context = &r;
    bool ok = enter_sandbox(inner, &d) &&
              (inner->source ? sources_unpack(d.arena, &plan->node->source, inner->source,
                                              plan->unpack_dir, &d)
                             : fs_make_dirs(plan->unpack_dir, &d)) &&
              execute_plan(d.arena, &inner->execution, &d);
    observer_tell(observer, (struct event){.kind = ok ? EVENT_INSTALLED : EVENT_FAILED,
                                           .diag = ok ? NULL : &d});
}

static bool make_stage(struct inner *inner, struct reporter *r, struct diag *d)
{
    const struct plan *plan = inner->execution.plan;
    bool has_source = !inner->job->binary && source_exists(&plan->node->source);
    if (has_source)
        report_phase(r, "unpack");
    return tree_discard(plan->stage, d) && fs_make_dirs(plan->stage, d) &&
           fs_replace(plan->log, "", 0, d) &&
           (!has_source || fetch(inner->job, r, &inner->source, d));
}

static struct inner inner_for(struct job *job, const struct plan *plan)
{
    const struct installer *in = job->installer;
    return (struct inner){.job = job,
                          .execution = {.plan = plan,
                                        .root = in->store->root,
                                        .make_flags = job->make_flags,
                                        .jobs = in->jobs,
                                        .phase = report_phase,
                                        .contained = in->contained}};
}

static bool build(struct job *job, struct reporter *r, struct plan *plan, struct diag *d)
{
    const struct installer *in = job->installer;
    if (!plan_make(in->arena, job->node, in->store->root, in->tests && job->requested, plan, d))
        return false;
    struct inner inner = inner_for(job, plan);
    bool resumes = in->resume && fs_exists(plan->log) &&
                   execute_resume_point(in->arena, plan, &inner.execution.first_action);
    return (resumes || make_stage(&inner, r, d)) && fs_make_dirs(job->node->prefix, d) &&
           worker_run(build_contained, &inner, r->observer, d);
}

static bool restore(struct job *job, struct reporter *r, struct plan *plan, struct diag *d)
{
    const struct installer *in = job->installer;
    struct node *node = NEW(in->arena, struct node);
    const char *archive;
    report_phase(r, "restore");
    if (!fetch(job, r, &archive, d))
        return false;
    bool ok = restore_files(in, job->node, job->binary, archive, node, d) &&
              plan_make_proof(in->arena, node, in->store->root, plan, d);
    unlink(archive);
    struct inner inner = inner_for(job, plan);
    return ok && make_stage(&inner, r, d) && worker_run(build_contained, &inner, r->observer, d);
}

static bool install(struct job *job, struct reporter *r, struct diag *d)
{
    const struct installer *in = job->installer;
    const char *prefix = job->node->prefix;
    struct diag ignored = {.arena = in->arena};
    struct plan plan;
    if (fs_exists(record_path(in->arena, prefix))) {
        struct record record;
        record_read(in->arena, prefix, &record, d);
        return diag_hint(d, "to build it anew, remove %s", prefix);
    }
    if (!tree_discard(prefix, d) || !(job->binary ? restore : build)(job, r, &plan, d) ||
        !permissions_apply(&in->config->store.permissions, prefix, d) ||
        !record_commit(in->arena, plan.node, plan.log, job->requested, d)) {
        proc_kill_descendants(); /* nothing may still be writing when the prefix is removed */
        tree_remove(prefix, &ignored);
        return false;
    }
    tree_remove(plan.stage, &ignored);
    unlink(plan.log);
    return true;
}

static struct lock package_lock(const struct job *job)
{
    return (struct lock){.root = job->installer->store->root,
                         .name = path_base(job->node->prefix),
                         .mode = LOCK_INHERITED};
}

static bool is_recorded(const struct job *job)
{
    struct record record;
    struct arena *a = job->installer->arena;
    return record_read(a, job->node->prefix, &record, &(struct diag){.arena = a});
}

void job_build(void *context, struct observer observer)
{
    struct job *job = context;
    struct diag d = {.arena = job->installer->arena};
    struct reporter r = {.observer = observer};
    struct lock lock = package_lock(job);
    lock.waiting = report_waiting;
    lock.context = &r;
    bool ok = is_recorded(job) || lock_take(&lock, &d), elsewhere = ok && is_recorded(job);
    ok = ok && (elsewhere || install(job, &r, &d));
    lock_release(&lock);
    if (ok)
        observer_tell(observer,
                      (struct event){.kind = EVENT_INSTALLED, .text = elsewhere ? "" : NULL});
    else
        observer_tell(observer, (struct event){.kind = EVENT_FAILED, .diag = &d});
}

/* The killed processes need a moment to die and let go of the lock. */
static bool decline_to_wait(void *context, const char *holder)
{
    (void)context;
    (void)holder;
    usleep(20000);
    return false;
}

void job_clean_up(const struct job *job)
{
    enum { TRIES = 10 };
    struct diag ignored = {.arena = job->installer->arena};
    struct lock lock = package_lock(job);
    const char *record = record_path(ignored.arena, job->node->prefix);
    lock.waiting = decline_to_wait;
    for (int i = 0; i < TRIES && fs_exists(job->node->prefix) && !fs_exists(record); i++)
        if (lock_take(&lock, &ignored)) {
            if (!fs_exists(record))
                tree_remove(job->node->prefix, &ignored);
            lock_release(&lock);
        }
}
