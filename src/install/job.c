#include "install/job.h"

#include "audit/host_libraries.h"
#include "build/execute.h"
#include "build/shortcuts.h"
#include "build/working_copy.h"
#include "fetch/source_tree.h"
#include "install/restore.h"
#include "install/sandboxed.h"
#include "install/working_tree.h"
#include "relink/files.h"
#include "store/lock.h"
#include "store/paths.h"
#include "store/permissions.h"
#include "store/record.h"
#include "util/fs.h"
#include "util/proc.h"
#include "util/tree.h"

#include <stdio.h>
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

/* `path` is set for a binary only. */
static bool fetch(struct job *job, struct observer observer, const char **path, struct diag *d)
{
    struct sources sources = *job->installer->sources;
    struct reporter r = {.observer = observer};
    sources.progress = report_bytes;
    sources.context = &r;
    bool ok = job->binary ? host_libraries_check(d->arena, job->node, d) &&
                                restore_fetch(&sources, &job->binary, path, d)
                          : source_tree_fetch(&sources, job->node, d);
    observer_warnings(observer, d);
    return ok;
}

void job_fetch(void *context, struct observer observer)
{
    struct job *job = context;
    struct diag d = {.arena = job->installer->arena};
    const char *path = NULL;
    struct stat st;
    observer_tell(observer, (struct event){.kind = EVENT_FETCHING});
    if (!fetch(job, observer, &path, &d)) {
        observer_tell(observer, (struct event){.kind = EVENT_FAILED, .diag = &d});
        return;
    }
    double size = 0;
    if (!path)
        size = source_tree_size(job->installer->sources, job->node);
    else if (stat(path, &st) == 0)
        size = (double)st.st_size;
    observer_tell(observer, (struct event){.kind = EVENT_FETCHED, .done = size});
}

static bool make_stage(const struct plan *plan, struct diag *d)
{
    return tree_discard(plan->stage, d) && fs_make_dirs(plan->stage, d) &&
           fs_replace(plan->log, "", 0, d);
}

/* A working tree's build always goes on where it can, and after a success too. */
static bool can_resume(struct job *job, struct observer observer, const struct plan *plan,
                       size_t *action)
{
    const struct installer *in = job->installer;
    bool tree = plan->node->working_tree;
    bool has_earlier = tree ? working_copy_is_usable(in->arena, plan, in->store->root)
                            : in->options.resume && fs_exists(plan->log);
    if (has_earlier && execute_resume_point(in->arena, plan, action))
        return true;
    if (tree && fs_exists(plan->stage))
        observer_notice(observer, "it is configured anew, and so all of it is compiled");
    else if (in->options.resume && !tree)
        observer_notice(observer,
                        "no earlier attempt at this very build can be taken up, so it starts anew");
    return false;
}

static bool build(struct job *job, struct observer observer, struct plan *plan, struct diag *d)
{
    const struct installer *in = job->installer;
    const char *prefix = job->node->install.prefix;
    struct sandboxed_work work = {
        .installer = in, .plan = plan, .make_flags = job->make_flags, .copy = job->copy};
    if (!plan_make(in->arena, in->host, job->node, &job->options, plan, d))
        return false;
    work.resumes = can_resume(job, observer, plan, &work.first_action);
    const char *edited = work.resumes ? shortcuts_forget_objects(in->arena, plan) : NULL;
    if (edited)
        observer_notice(observer,
                        str_fmt(in->arena, "%s has been edited, so all is compiled again", edited));
    work.unpacks = !work.resumes && job->node->sources.n;
    if (work.unpacks)
        observer_phase(observer, "unpack");
    if (!work.resumes && !make_stage(plan, d))
        return false;
    if (work.unpacks && !fetch(job, observer, NULL, d))
        return false;
    if (job->node->working_tree && !(fs_replace(plan->log, "", 0, d) &&
                                     working_copy_update(in->arena, plan, in->store->root, d)))
        return false;
    if (job->kind == JOB_COMPARE)
        return sandboxed_run(work, observer, d);
    return index_begin(&in->store->index, prefix, d) && sandboxed_run(work, observer, d) &&
           record_begin(in->arena, prefix, d);
}

static bool restore(struct job *job, struct observer observer, struct plan *plan, struct diag *d)
{
    const struct installer *in = job->installer;
    struct sandboxed_work work = {.installer = in, .plan = plan, .make_flags = job->make_flags};
    const struct node *node;
    const char *archive = "";
    bool is_unfit = false;
    observer_phase(observer, "unpack");
    if (!fetch(job, observer, &archive, d) ||
        !index_begin(&in->store->index, job->node->install.prefix, d))
        return false;
    bool ok = restore_files(in, job->node, job->binary, archive, &node, &is_unfit, d) &&
              plan_make_proof(in->host, node, &job->options, plan, d);
    unlink(archive);
    observer_warnings(observer, d);
    ok = ok && make_stage(plan, d);
    if (ok)
        is_unfit = !sandboxed_run(work, observer, d);
    job->is_refused = is_unfit && in->options.builds_instead;
    return ok && !is_unfit;
}

/* The old log comes first, since that build made the binaries. */
static bool relink(struct job *job, struct observer observer, struct plan *plan, struct diag *d)
{
    const struct installer *in = job->installer;
    struct arena *a = in->arena;
    struct sandboxed_work work = {.installer = in, .plan = plan, .make_flags = job->make_flags};
    const struct node *node = job->node, *from = map_get(&in->origins, node->relinked_from);
    job->is_refused = from;
    from = from ? from : store_get(in->store, node->relinked_from);
    if (!from)
        return diag_fail(d, "it is to be relinked from /%.*s, which is not installed", SHORT_HASH,
                         node->relinked_from);
    observer_phase(observer, "copy");
    return index_begin(&in->store->index, node->install.prefix, d) &&
           relink_files(a, from, node, d) &&
           plan_make_proof(in->host, node, &job->options, plan, d) && make_stage(plan, d) &&
           tree_remove(plan->log, d) &&
           fs_copy(meta_path(a, from->install.prefix, META_BUILD_LOG), plan->log, 0666, d) &&
           sandboxed_run(work, observer, d);
}

typedef bool job_step(struct job *job, struct observer observer, struct plan *plan, struct diag *d);

static bool install(struct job *job, job_step *fill, struct observer observer, struct diag *d)
{
    const struct installer *in = job->installer;
    const char *prefix = job->node->install.prefix;
    struct diag ignored = {.arena = in->arena};
    struct plan plan;
    if (!store_vacate(in->store, job->node, d))
        return false;
    if (!fill(job, observer, &plan, d) ||
        !permissions_apply(&in->host->config->store.permissions, prefix, d) ||
        !record_commit(in->arena, plan.node, plan.log, d)) {
        proc_kill_descendants(); /* nothing may still be writing when the prefix is removed */
        record_discard(in->arena, prefix, &ignored);
        return false;
    }
    if (in->options.keep_stage && plan.actions.n)
        observer_notice(observer,
                        str_fmt(in->arena, "its build folder is kept: %s", plan.build_dir));
    else if (!job->node->working_tree)
        tree_remove(plan.stage, &ignored);
    unlink(plan.log);
    return true;
}

static void put_back(const struct job *job)
{
    struct arena *a = job->installer->arena;
    const char *prefix = job->node->install.prefix;
    if (rename(aside_path(a, prefix, ASIDE_INSTALL), prefix) == 0)
        store_index(job->installer->store, (struct index_change){.recorded = STRS(a, prefix)},
                    &(struct diag){.arena = a});
}

/* The install steps aside, and comes back if the new build fails, or after a kill at the next. */
static bool install_again(struct job *job, job_step *fill, struct observer observer, struct diag *d)
{
    struct arena *a = job->installer->arena;
    struct diag ignored = {.arena = a};
    const char *prefix = job->node->install.prefix, *aside = aside_path(a, prefix, ASIDE_INSTALL);
    struct record record;
    if (fs_exists(meta_path(a, aside, META_RECORD)) && !record_read(a, prefix, &record, &ignored) &&
        store_vacate(job->installer->store, job->node, &ignored))
        put_back(job);
    if (!working_tree_forget_stale(a, job->node, plan_stage_path(a, job->node, &job->options), d))
        return false;
    if (record_read(a, prefix, &record, &ignored)) {
        if (!tree_remove(aside, d))
            return false;
        if (rename(prefix, aside) != 0)
            return diag_errno(d, "cannot move %s aside", prefix);
    }
    bool ok = install(job, fill, observer, d);
    if (ok)
        tree_discard(aside, &ignored);
    else
        put_back(job);
    return ok && working_tree_note_inputs(a, job->node, d);
}

static bool stop_early(struct job *job, job_step *fill, struct observer observer, struct diag *d)
{
    const struct installer *in = job->installer;
    struct plan plan;
    if (!store_vacate(in->store, job->node, d))
        return false;
    bool ok = fill(job, observer, &plan, d);
    proc_kill_descendants();
    record_discard(in->arena, job->node->install.prefix, &(struct diag){.arena = in->arena});
    return ok;
}

/* It needs the very stage that the install had, which --keep-stage may have kept. */
static bool build_copy(struct job *job, job_step *fill, struct observer observer, struct diag *d)
{
    const struct installer *in = job->installer;
    struct plan plan;
    const char *stage = plan_stage_path(in->arena, job->node, &job->options),
               *kept = aside_path(in->arena, stage, ASIDE_STAGE);
    bool moved = fs_exists(kept) || rename(stage, kept) == 0; /* a kill may have left it there */
    bool ok = fill(job, observer, &plan, d);
    proc_kill_descendants();
    if (ok || moved)
        tree_remove(stage, &(struct diag){.arena = in->arena});
    if (ok)
        unlink(plan.log);
    if (moved && rename(kept, stage) != 0)
        return diag_errno(d, "cannot move %s back", kept);
    return ok;
}

static bool is_installed(struct arena *a, const struct node *node)
{
    return record_is_there(a, node->install.prefix);
}

static const struct job_row {
    bool (*carry_out)(struct job *job, job_step *fill, struct observer observer, struct diag *d);
    job_step *fill; /* makes the prefix's files */
    /* Whether there turns out to be nothing to do, and the outcome then. */
    bool (*is_done)(struct arena *a, const struct node *node);
    enum event_kind if_done;
} KINDS[] = {
    [JOB_BUILD] = {install, build, is_installed, EVENT_FOUND},
    [JOB_RESTORE] = {install, restore, is_installed, EVENT_FOUND},
    [JOB_RELINK] = {install, relink, is_installed, EVENT_FOUND},
    [JOB_REBUILD] = {install_again, build, working_tree_is_up_to_date, EVENT_UNCHANGED},
    [JOB_STOP_EARLY] = {.carry_out = stop_early, .fill = build},
    [JOB_COMPARE] = {.carry_out = build_copy, .fill = build},
};

struct job job_for(const struct installer *in, const struct node *node, const struct binary *binary,
                   bool requested)
{
    enum job_kind kind = node->install.in_place                ? JOB_REBUILD
                         : binary                              ? JOB_RESTORE
                         : node_origin(node) == FROM_RELINKING ? JOB_RELINK
                                                               : JOB_BUILD;
    return (struct job){.kind = kind,
                        .installer = in,
                        .node = node,
                        .binary = binary,
                        .options =
                            install_plan_options(in, requested && KINDS[kind].fill == build)};
}

static struct lock package_lock(const struct job *job)
{
    return (struct lock){.root = job->installer->store->root,
                         .name = path_base(job->node->install.prefix),
                         .mode = LOCK_INHERITED};
}

void job_build(void *context, struct observer observer)
{
    struct job *job = context;
    struct diag d = {.arena = job->installer->arena};
    struct lock lock = package_lock(job);
    lock.waiting = observer_waiting;
    lock.context = &observer;
    const struct job_row *kind = &KINDS[job->kind];
    bool ok = lock_take(&lock, &d),
         is_done = ok && kind->is_done && kind->is_done(d.arena, job->node);
    ok = ok && (is_done || kind->carry_out(job, kind->fill, observer, &d));
    lock_release(&lock);
    if (ok)
        observer_tell(observer, (struct event){.kind = is_done ? kind->if_done : EVENT_INSTALLED});
    else
        observer_tell(
            observer,
            (struct event){.kind = job->is_refused ? EVENT_REFUSED : EVENT_FAILED, .diag = &d});
}

void job_clean_up(const struct job *job)
{
    enum { TRIES = 10, PAUSE_MICROSECONDS = 20000 };
    struct diag ignored = {.arena = job->installer->arena};
    struct lock lock = package_lock(job);
    lock.waiting = lock_never_wait;
    bool again = job->kind == JOB_REBUILD;
    for (int i = 0; i < TRIES && (again || fs_exists(job->node->install.prefix)); i++) {
        if (lock_take(&lock, &ignored)) {
            store_vacate(job->installer->store, job->node, &ignored);
            if (again)
                put_back(job);
            lock_release(&lock);
            return;
        }
        usleep(PAUSE_MICROSECONDS); /* the killed processes need a moment to let go of the lock */
    }
}
