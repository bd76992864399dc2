#include "slurm/slurm.h"

#include "slurm/job_files.h"
#include "slurm/queue.h"
#include "store/lock.h"
#include "store/paths.h"
#include "store/record.h"
#include "util/crypto.h"
#include "util/fs.h"
#include "util/proc.h"

#include <unistd.h>

enum {
    GRACE_SECONDS = 65,      /* a file server may take a minute to show what another node wrote */
    PATIENCE_SECONDS = 3600, /* with a controller that does not answer */
    MOST_REFUSALS = 3,       /* in a row, before a submission waits for room or fails */
    RETRY_SECONDS = 60,      /* since colleagues' jobs may count against the limit too */
    LINES_SHOWN = 25,
};
#define SHORTEST_PAUSE 0.5
#define LONGEST_PAUSE 30.0

struct slurm_job {
    struct task *task;
    const char *name; /* the same in every run for this root, so that a rerun finds the job */
    struct job_files files;
    const char *id;      /* NULL unless it is being followed */
    const char *earlier; /* the number of a job of that name that is of no use */
    const char *trouble; /* as last told */
    bool in_doubt;       /* an sbatch for it failed, and may have left a job all the same */
    bool inherited;      /* another run submitted it */
    bool chained;        /* it was submitted to follow others */
    double gone;         /* when it was first seen to have ended, or to have left the queue */
};

struct batch {
    struct installer *in;
    struct tasks *tasks;
    const sigset_t *signals;
    struct queue queue;
    struct slurm_job *jobs; /* by their tasks' rank */
    struct map by_name;
    VEC(struct slurm_job *) followed; /* each after those that it needs */
    size_t next_in_line;       /* no task of a lower rank can be submitted before it is ready */
    bool alone;                /* no other run of this user's is submitting to the root */
    struct slurm_job *refused; /* whose sbatch was the last, and failed */
    unsigned refusals;
    bool has_leftovers, has_looked, told_of_refusal, told_of_silence;
    /* By proc_clock. */
    double began;
    double news;     /* when a job last came, started or ended */
    double heard;    /* when Slurm last answered, or 0 */
    double retry_at; /* when to submit again even if no room is seen */
    /* These last for one round. */
    struct arena *scratch;
    strs to_cancel, to_remove;
};

static bool slurm_check(struct arena *a, struct diag *d)
{
    strs commands = STRS(a, "sbatch", "squeue", "scancel");
    EACH (command, commands)
        if (!path_search(a, path_dirs(a), *command))
            return diag_fail(d, "--slurm needs `%s`, which is not on PATH", *command);
    return true;
}

/* False if a signal came. */
static bool pause_for(struct batch *b, double seconds)
{
    struct timespec time = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    int number = b->in->interrupted_by ? 0 : sigtimedwait(b->signals, NULL, &time);
    if (number > 0)
        b->in->interrupted_by = number;
    return !b->in->interrupted_by;
}

static void cancel_now(const struct batch *b, strs which)
{
    struct diag d = {.arena = b->scratch};
    if (!queue_cancel(&b->queue, which, &d))
        observer_notice(b->in->observer, diag_line(&d));
}

/* A job is cancelled before its files go, or it might start without them. */
static void tidy_up(struct batch *b)
{
    cancel_now(b, b->to_cancel);
    EACH (path, b->to_remove)
        unlink(*path);
    b->to_cancel = b->to_remove = (strs){0};
}

/* A job that a living run submitted is that run's to cancel, and to clean up after. */
static bool is_own(const struct batch *b, const struct slurm_job *job)
{
    return !job->inherited || b->alone;
}

static void stop_following(struct batch *b, struct slurm_job *job)
{
    if (is_own(b, job)) {
        PUSH(b->scratch, b->to_remove, job->files.order);
        PUSH(b->scratch, b->to_remove, job->files.result);
    }
    job->earlier = job->id;
    job->id = NULL;
    b->refusals = 0;
    b->news = proc_clock();
}

static void withdraw(struct batch *b, struct slurm_job *job)
{
    if (is_own(b, job) && job->gone == 0)
        PUSH(b->scratch, b->to_cancel, job->id);
    stop_following(b, job);
}

static bool is_recorded(const struct batch *b, const struct slurm_job *job)
{
    return record_is_there(b->scratch, job->task->node->install.prefix);
}

static void fail(struct batch *b, struct slurm_job *job, const char *how)
{
    struct arena *a = b->in->arena;
    struct diag d = {.arena = a};
    bool whole = is_recorded(b, job);
    fs_look_again(job->files.output);
    strs lines = str_split(a, str_or(fs_read_or_null(b->scratch, job->files.output), ""), "\n");
    diag_fail(&d, "its Slurm job %s %s: %s", job->id,
              whole ? "failed after it had recorded the install" : "ended without an install", how);
    for (size_t i = lines.n > LINES_SHOWN ? lines.n - LINES_SHOWN : 0; i < lines.n; i++)
        diag_note(&d, "| %s", lines.at[i]);
    if (lines.n)
        diag_note(&d, "the job's output: %s", job->files.output);
    if (whole)
        diag_hint(&d, "a rerun does what is left, and does not build it again");
    job_read_result(job->files.result, job->task);
    stop_following(b, job);
    task_fail(b->tasks, job->task, &d);
}

/* A job that was not ours, or was not seen to succeed, may have left the install unpublished. */
static void succeed(struct batch *b, struct slurm_job *job, bool is_published)
{
    struct task *t = job->task;
    struct diag d = {.arena = b->in->arena};
    struct event outcome = {.kind = job->id ? EVENT_INSTALLED : EVENT_FOUND};
    job_read_result(job->files.result, t);
    stop_following(b, job);
    if (!is_published && !task_publish(b->tasks, t, &d)) {
        task_fail(b->tasks, t, &d);
        return;
    }
    if (is_own(b, job))
        unlink(job->files.output);
    task_end(b->tasks, t, outcome);
}

static void tell_queued(struct batch *b, const struct slurm_job *job)
{
    job->task->started = 0;
    b->news = proc_clock();
    task_tell(b->tasks, job->task, (struct event){.kind = EVENT_QUEUED, .text = job->id});
}

static void tell_progress(struct batch *b, struct slurm_job *job, const struct queue_entry *e)
{
    struct arena *a = b->in->arena;
    struct task *t = job->task;
    if (e->state == ENTRY_PENDING && t->started > 0)
        tell_queued(b, job);
    if (e->state == ENTRY_RUNNING && t->started == 0) {
        b->news = t->started = proc_clock();
        task_tell(
            b->tasks, t,
            (struct event){.kind = EVENT_PHASE, .text = str_fmt(a, "running as job %s", job->id)});
    }
    if (e->trouble && !str_eq(e->trouble, job->trouble)) {
        job->trouble = str_dup(a, e->trouble);
        task_tell(b->tasks, t,
                  (struct event){
                      .kind = EVENT_NOTICE,
                      .text = str_fmt(a, "Slurm holds its job %s back: %s", job->id, e->trouble)});
    }
}

/* A controller that has lost its state gives the same numbers to other jobs. */
static const struct queue_entry *entry_of(const struct batch *b, const struct slurm_job *job)
{
    const struct queue_entry *e = job->id ? map_get(&b->queue.seen.by_id, job->id) : NULL;
    return e && str_eq(e->name, job->name) ? e : NULL;
}

static void update(struct batch *b, struct slurm_job *job)
{
    const struct queue_entry *e = entry_of(b, job);
    job->gone = entry_is_open(e) ? 0 : job->gone > 0 ? job->gone : proc_clock();
    if (job->task->state == TASK_SKIPPED) {
        withdraw(b, job);
    } else if (e && e->state == ENTRY_DOOMED && (job->chained || job->inherited)) {
        /* What it follows did not end well, and yet its task has not failed: a rerun has submitted
         * it anew, or its install is whole. */
        stop_following(b, job);
        task_put_back(b->tasks, job->task);
    } else if (e && (e->state == ENTRY_FAILED || e->state == ENTRY_DOOMED)) {
        fail(b, job, e->state == ENTRY_FAILED ? e->state_name : "it can never start");
    } else if (entry_is_open(e)) {
        tell_progress(b, job, e);
    } else if (is_recorded(b, job)) {
        succeed(b, job, e && !job->inherited);
    } else if (proc_clock() - job->gone > GRACE_SECONDS) {
        fail(b, job, e ? e->state_name : "it left the queue");
    }
}

/* Slurm would keep a doomed job for ever, and count it against the user's limit. And a job whose
 * sbatch timed out may turn up after it has been submitted again. */
static void cancel_strays(struct batch *b)
{
    EACH (each, b->queue.seen.entries) {
        const struct queue_entry *e = *each;
        const struct slurm_job *job = map_get(&b->by_name, e->name);
        bool is_twin = job && job->in_doubt && job->id && !str_eq(job->id, e->id);
        if (e->is_ours && (e->state == ENTRY_DOOMED || (is_twin && e->state == ENTRY_PENDING)))
            PUSH(b->scratch, b->to_cancel, e->id);
    }
}

static void take_news(struct batch *b)
{
    size_t kept = 0;
    cancel_strays(b);
    EACH (job, b->followed)
        update(b, *job);
    EACH (job, b->followed) {
        const struct queue_entry *e = entry_of(b, *job);
        if (e && e->state == ENTRY_PENDING && !tasks_may_start(b->tasks))
            withdraw(b, *job);
        if ((*job)->id)
            b->followed.at[kept++] = *job;
    }
    b->followed.n = kept;
}

static void add_option(struct arena *a, strs *options, const char *name, const char *value)
{
    if (value)
        PUSH(a, *options, str_fmt(a, "--%s=%s", name, value));
}

static enum submission submit(struct batch *b, struct slurm_job *job, struct diag *d)
{
    struct arena *a = d->arena;
    const struct slurm_settings *site = &b->in->host->config->slurm;
    strs defaults = STRS(a, "--nodes=1", "--ntasks=1"), options = {0}, after = {0};
    add_option(a, &defaults, "chdir", b->in->store->root);
    add_option(a, &defaults, "account", site->account);
    add_option(a, &defaults, "partition", site->partition);
    add_option(a, &defaults, "time", site->time);
    add_option(a, &defaults, "cpus-per-task", site->cores ? str_fmt(a, "%u", site->cores) : NULL);
    EACH (need, job->task->needs)
        if ((*need)->state != TASK_DONE)
            PUSH(a, after, b->jobs[(*need)->rank].id);
    job->chained = after.n;
    add_option(a, &options, "dependency",
               after.n ? str_fmt(a, "afterok:%s", strs_join(a, after, ":")) : NULL);
    add_option(a, &options, "job-name", job->name);
    add_option(a, &options, "output", job->files.output);
    add_option(a, &options, "wrap",
               str_fmt(a,
                       "exec %s%s --job %s -j \"${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}\"",
                       strs_shell_line(a, b->in->options.job_command),
                       job->task->node->install.state == NODE_CACHED ? "" : " --no-cache",
                       str_shell_word(a, job->files.order)));
    unlink(job->files.output);
    unlink(job->files.result);
    return queue_submit(&b->queue, defaults, options, &job->id, d);
}

static void follow(struct batch *b, struct slurm_job *job)
{
    job->task->state = TASK_STARTED;
    job->gone = 0;
    PUSH(b->in->arena, b->followed, job);
    if (b->refused == job) {
        b->refused = NULL;
        b->refusals = 0;
    }
    tell_queued(b, job);
}

static bool write_order(const struct slurm_job *job, struct diag *d)
{
    return job_write_order(job->files.order, job->task->node, job->task->requested, d);
}

/* Takes over a job that another run has submitted, or whose number sbatch did not tell. */
static bool adopt(struct batch *b, struct slurm_job *job)
{
    const struct queue_entry *e = map_get(&b->queue.seen.by_name, job->name);
    if (!e || job->task->state != TASK_WAITING || str_eq(e->id, job->earlier))
        return false;
    if (!job->in_doubt && (!entry_is_open(e) || e->state == ENTRY_DOOMED)) {
        job->earlier = str_dup(b->in->arena, e->id);
        return false;
    }
    job->id = str_dup(b->in->arena, e->id);
    job->inherited = !job->in_doubt;
    if (fs_is_absent(job->files.order)) /* `clean` has been here */
        write_order(job, &(struct diag){.arena = b->scratch});
    follow(b, job);
    return true;
}

/* Whether there is hope. The first few tries come at once, and later ones when a job has ended. */
static bool bear_refusal(struct batch *b, struct slurm_job *job, enum submission answer,
                         const struct diag *why)
{
    bool is_full = answer == SUBMISSION_OVER_LIMIT && b->queue.seen.open;
    job->in_doubt |= answer == SUBMISSION_IN_DOUBT;
    b->refused = job;
    b->refusals += is_full ? MOST_REFUSALS : 1;
    b->retry_at = proc_clock() + RETRY_SECONDS;
    if (b->refusals < MOST_REFUSALS)
        return true;
    if (!is_full && !b->followed.n)
        return false;
    if (!b->told_of_refusal)
        observer_notice(
            b->in->observer,
            str_fmt(why->arena, "more jobs are submitted as others end: %s", diag_line(why)));
    b->told_of_refusal = true;
    return true;
}

static bool can_follow_its_needs(const struct task *t)
{
    EACH (need, t->needs)
        if ((*need)->state == TASK_WAITING)
            return false;
    return true;
}

/* What could run at once gets the places in the queue first. */
static struct task *next_task(struct batch *b)
{
    struct task *t = tasks_first_ready(b->tasks);
    for (; !t && b->next_in_line < b->tasks->all.n; b->next_in_line++) {
        struct task *next = b->tasks->all.at[b->next_in_line];
        if (next->state == TASK_WAITING && can_follow_its_needs(next))
            return next;
    }
    return t;
}

static bool start(struct batch *b, struct slurm_job *job, struct diag *why)
{
    if (adopt(b, job))
        return true;
    if (is_recorded(b, job)) {
        succeed(b, job, false);
        return true;
    }
    if (!write_order(job, why))
        return false;
    enum submission answer = submit(b, job, why);
    if (answer != SUBMITTED)
        return bear_refusal(b, job, answer, why) || !pause_for(b, 0);
    job->inherited = false;
    b->refusals = 0;
    b->heard = proc_clock();
    follow(b, job);
    return true;
}

/* It stops at a refusal, since only a look at the queue can tell whether that job is in. */
static bool submit_what_can(struct batch *b, struct diag *d)
{
    bool ok = true;
    if (b->refusals >= MOST_REFUSALS && proc_clock() < b->retry_at)
        return true;
    for (struct task *t;
         ok && pause_for(b, 0) && tasks_may_start(b->tasks) && (t = next_task(b));) {
        struct arena scratch = {0};
        struct diag why = {.arena = &scratch};
        ok = start(b, &b->jobs[t->rank], &why);
        if (!ok)
            diag_fail(d, "cannot submit the job for %s: %s", node_label(d->arena, t->node),
                      why.message);
        EACH (note, why.notes)
            if (!ok)
                diag_note(d, "%s", *note);
        arena_free(&scratch);
        if (t->state == TASK_WAITING)
            break;
    }
    return ok;
}

/* Jobs outlive a restart of the controller, so they are left alone however long it is silent. */
static bool bear_silence(struct batch *b, const struct diag *why, struct diag *d)
{
    if (proc_clock() - (b->heard > 0 ? b->heard : b->began) > PATIENCE_SECONDS) {
        diag_fail(d, "Slurm has not answered for %d minutes: %s", PATIENCE_SECONDS / 60,
                  diag_line(why));
        return diag_hint(d, "the jobs have been left in its queue, and a rerun takes them over");
    }
    if (!b->told_of_silence)
        observer_notice(b->in->observer,
                        str_fmt(b->scratch, "waiting for Slurm to answer: %s", diag_line(why)));
    b->told_of_silence = true;
    return true;
}

static bool run_round(struct batch *b, struct diag *d)
{
    struct diag why = {.arena = b->scratch};
    size_t open = b->queue.seen.open;
    if (!queue_look(&b->queue, &why)) {
        if (!pause_for(b, 0)) /* the signal has stopped the look */
            return true;
        if (!bear_silence(b, &why, d))
            return false;
        return b->heard > 0 || b->has_leftovers || submit_what_can(b, d);
    }
    b->heard = proc_clock();
    b->told_of_silence = false;
    b->refusals = b->queue.seen.open < open ? 0 : b->refusals;
    for (size_t i = 0; !b->has_looked && i < b->tasks->all.n; i++)
        adopt(b, &b->jobs[i]);
    b->has_looked = true;
    if (b->refused)
        adopt(b, b->refused);
    take_news(b);
    tidy_up(b);
    return submit_what_can(b, d);
}

/* squeue's manual asks for few calls. Slurm starts each job by itself, so a late look delays little
 * but the report: the pause grows with the run's age, and with the time since anything happened. */
static double next_pause(const struct batch *b)
{
    double now = proc_clock(), for_age = (now - b->began) / 30, most_for_age = LONGEST_PAUSE / 3;
    double pause =
        SHORTEST_PAUSE + (for_age < most_for_age ? for_age : most_for_age) + (now - b->news) / 2;
    return pause < LONGEST_PAUSE ? pause : LONGEST_PAUSE;
}

static bool has_work(struct batch *b)
{
    return b->followed.n || (tasks_may_start(b->tasks) && next_task(b));
}

static void leave(struct batch *b)
{
    EACH (job, b->followed)
        if (b->in->interrupted_by)
            withdraw(b, *job);
    tidy_up(b);
    if (b->refused && b->refused->in_doubt)
        cancel_now(b, STRS(b->scratch, str_fmt(b->scratch, "--name=%s", b->refused->name)));
    if (b->refused)
        unlink(b->refused->files.order);
}

static void make_jobs(struct batch *b)
{
    struct arena *a = b->in->arena;
    b->jobs = NEW_N(a, struct slurm_job, b->tasks->all.n);
    EACH (t, b->tasks->all) {
        const struct node *node = (*t)->node;
        struct slurm_job *job = &b->jobs[(*t)->rank];
        *job = (struct slurm_job){.task = *t,
                                  .name = str_fmt(a, "hpcpkg-%s-%.*s%s", node->name, SHORT_HASH,
                                                  node->hash, b->queue.name_suffix),
                                  .files = job_files_for(a, node, b->in->store->root)};
        map_put(a, &b->by_name, job->name, job);
        b->has_leftovers = b->has_leftovers || fs_exists(job->files.order);
    }
}

/* Each run shares a lock with the user's others, and first sees whether it could have it alone. */
static bool join_runs(struct batch *b, struct lock *lock, struct diag *d)
{
    *lock = (struct lock){.root = b->in->store->root,
                          .name = str_fmt(d->arena, "slurm-%u", getuid()),
                          .mode = LOCK_SHARED};
    struct lock probe = *lock;
    probe.mode = LOCK_EXCLUSIVE;
    probe.waiting = lock_never_wait;
    b->alone = lock_take(&probe, &(struct diag){.arena = d->arena});
    lock_release(&probe);
    return lock_take(lock, d);
}

/* What the names of this root's jobs end with. */
static const char *name_suffix_of(struct arena *a, const char *root)
{
    const char *real = path_real_or_same(a, root);
    return str_fmt(a, "-%.*s", SHORT_HASH, sha256_hex(a, real, strlen(real)));
}

static bool slurm_run(struct tasks *ts, const sigset_t *signals, struct diag *d)
{
    struct installer *in = ts->in;
    struct arena scratch = {0};
    struct batch b = {.in = in, .tasks = ts, .signals = signals, .scratch = &scratch};
    struct lock lock;
    if (!has_work(&b))
        return true;
    b.queue = queue_open(in->arena, in->host->config->slurm.args,
                         name_suffix_of(in->arena, in->store->root));
    b.began = b.news = proc_clock();
    make_jobs(&b);
    bool ok = join_runs(&b, &lock, d);
    while (ok && (ok = run_round(&b, d)) && has_work(&b) && pause_for(&b, next_pause(&b))) {
        observer_tell(in->observer, (struct event){.kind = EVENT_TICK});
        tidy_up(&b);
        arena_free(&scratch);
    }
    leave(&b);
    lock_release(&lock);
    queue_close(&b.queue);
    arena_free(&scratch);
    store_forget(in->store);
    return ok;
}

const struct task_runner SLURM = {slurm_check, slurm_run};
