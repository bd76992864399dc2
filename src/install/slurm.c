#include "install/slurm.h"

#include "install/schedule.h"
#include "stack/lock.h"
#include "store/record.h"
#include "util/fs.h"
#include "util/pattern.h"
#include "util/proc.h"

#include <unistd.h>

/* An NFS client may take a minute to see a file that another node has made. */
enum { GRACE_SECONDS = 65, MOST_FAILED_POLLS = 60, LINES_SHOWN = 25, COMMAND_SECONDS = 120 };
#define SHORTEST_PAUSE 0.2
#define LONGEST_PAUSE 10.0

enum stage { QUEUED, RUNNING, DONE, FAILED, SKIPPED };

struct batch_job {
    const struct node *node;
    const char *id, *file;
    VEC(struct batch_job *) needs;
    enum stage stage;
    double started, ended;
};

struct batch {
    struct installer *in;
    struct arena *arena;
    VEC(struct batch_job *) jobs; /* each after those that it needs */
    strs env, failed;
    sigset_t signals;
};

const char *slurm_output_path(struct arena *a, const struct node *node, const char *root)
{
    return str_fmt(a, "%s/logs/%s.slurm.log", root, path_base(node->here->prefix));
}

static bool ask_slurm(const struct batch *b, strs argv, const char **output, struct diag *d)
{
    struct proc p = {.argv = argv, .env = &b->env, .timeout = COMMAND_SECONDS};
    bool ok = proc_run(d->arena, &p, d);
    strs lines = str_split(d->arena, p.output, "\n");
    if (!ok)
        strs_extend(d->arena, &d->notes, lines);
    *output = p.output;
    return ok;
}

static void tell(const struct batch *b, const struct batch_job *job, struct event event)
{
    event.node = job->node;
    event.seconds = job->started > 0 ? proc_clock() - job->started : 0;
    observer_tell(b->in->observer, event);
}

static void add_option(struct arena *a, strs *argv, const char *name, const char *value)
{
    if (value)
        PUSH(a, *argv, str_fmt(a, "--%s=%s", name, value));
}

static strs sbatch_command(const struct batch *b, const struct batch_job *job)
{
    struct arena *a = b->arena;
    const struct slurm_settings *site = &b->in->config->slurm;
    const char *root = b->in->store->root;
    strs argv = STRS(a, "sbatch", "--parsable", "--hold", "--nodes=1", "--ntasks=1"), after = {0};
    EACH (need, job->needs)
        PUSH(a, after, (*need)->id);
    add_option(a, &argv, "job-name",
               str_fmt(a, "hpcpkg-%s-%.*s", job->node->name, SHORT_HASH, job->node->hash));
    add_option(a, &argv, "chdir", root);
    add_option(a, &argv, "output", slurm_output_path(a, job->node, root));
    add_option(a, &argv, "dependency",
               after.n ? str_fmt(a, "afterok:%s", strs_join(a, after, ":")) : NULL);
    add_option(a, &argv, "account", site->account);
    add_option(a, &argv, "partition", site->partition);
    add_option(a, &argv, "time", site->time);
    add_option(a, &argv, "cpus-per-task", site->cores ? str_fmt(a, "%u", site->cores) : NULL);
    strs_extend(a, &argv, site->args);
    add_option(a, &argv, "wrap",
               str_fmt(a,
                       "exec %s%s --job %s -j \"${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}\"",
                       strs_shell_line(a, b->in->job_command),
                       job->node->here->state == NODE_CACHED ? "" : " --no-cache",
                       str_shell_word(a, job->file)));
    return argv;
}

static bool submit(struct batch *b, struct batch_job *job, bool requested, struct diag *d)
{
    struct arena *a = b->arena;
    struct locked_stack own = {.specs = STRS(a, requested ? SLURM_REQUESTED : SLURM_DEPENDENCY)};
    const char *output = slurm_output_path(a, job->node, b->in->store->root), *reply;
    PUSH(a, own.roots, (struct node *)job->node);
    locked_stack_finish(a, &own);
    const char *text = lock_file_text(a, &own);
    job->file = str_fmt(a, "%s.%s.%d.job", output, fs_host_name(), getpid());
    unlink(output);
    if (!fs_replace(job->file, text, strlen(text), d) ||
        !ask_slurm(b, sbatch_command(b, job), &reply, d))
        return false;
    job->id = pattern_find(a, "^([0-9]+)", reply);
    if (job->id)
        tell(b, job,
             (struct event){.kind = EVENT_PHASE, .text = str_fmt(a, "queued as job %s", job->id)});
    return job->id || diag_fail(d, "sbatch gave no job number: %s", str_trim(a, reply));
}

static bool is_open(const struct batch_job *job)
{
    return job->id && job->stage < DONE;
}

/* Those that are submitted and have not ended. */
static strs open_ids(const struct batch *b)
{
    strs ids = {0};
    EACH (job, b->jobs)
        if (is_open(*job))
            PUSH(b->arena, ids, (*job)->id);
    return ids;
}

static void cancel(const struct batch *b, strs ids)
{
    struct diag d = {.arena = b->arena};
    strs argv = STRS(b->arena, "scancel");
    const char *reply;
    strs_extend(b->arena, &argv, ids);
    if (ids.n && !ask_slurm(b, argv, &reply, &d))
        observer_tell(
            b->in->observer,
            (struct event){.kind = EVENT_NOTICE,
                           .text = str_fmt(b->arena, "run `%s`, which failed: %s",
                                           strs_shell_line(b->arena, argv), diag_line(&d))});
}

static bool pause_for(struct batch *b, double seconds)
{
    struct timespec time = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    int number = sigtimedwait(&b->signals, NULL, &time);
    b->in->interrupted_by = number > 0 ? number : b->in->interrupted_by;
    return !b->in->interrupted_by;
}

/* Held until all are in, so that none ends before its dependents can name it. */
static bool submit_all(struct batch *b, nodes list, const struct graph *graph, struct diag *d)
{
    struct map by_hash = {0};
    const char *reply;
    EACH (node, list) {
        struct batch_job *job = NEW(b->arena, struct batch_job);
        nodes needs = install_needs(b->arena, *node);
        job->node = *node;
        EACH (need, needs)
            if (map_get(&by_hash, (*need)->hash))
                PUSH(b->arena, job->needs, map_get(&by_hash, (*need)->hash));
        map_put(b->arena, &by_hash, (*node)->hash, job);
        PUSH(b->arena, b->jobs, job);
        if (!pause_for(b, 0) || !submit(b, job, install_is_requested(b->in, graph, *node), d))
            return false;
    }
    return ask_slurm(
        b, STRS(b->arena, "scontrol", "release", strs_join(b->arena, open_ids(b), ",")), &reply, d);
}

static void fail(struct batch *b, struct batch_job *job, const char *state)
{
    struct arena *a = b->arena;
    struct diag *d = NEW(a, struct diag);
    const char *path = slurm_output_path(a, job->node, b->in->store->root);
    strs lines = str_split(a, str_or(fs_read_or_null(a, path), ""), "\n");
    d->arena = a;
    diag_fail(d, "its Slurm job %s ended without an install: %s", job->id,
              str_or(state, "it left the queue"));
    for (size_t i = lines.n > LINES_SHOWN ? lines.n - LINES_SHOWN : 0; i < lines.n; i++)
        diag_note(d, "| %s", lines.at[i]);
    if (lines.n)
        diag_note(d, "the job's output: %s", path);
    job->stage = FAILED;
    PUSH(a, b->failed, node_label(a, job->node));
    tell(b, job, (struct event){.kind = EVENT_FAILED, .diag = d});
}

/* The store has the last word: a job may be killed after its install is whole. */
static void update(struct batch *b, struct batch_job *job, const char *state)
{
    struct arena *a = b->arena;
    strs endings = STRS(a, "COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL", "BOOT_FAIL",
                        "OUT_OF_MEMORY", "DEADLINE", "PREEMPTED", "REVOKED");
    if (state && !strs_has(endings, state)) {
        if (job->stage == QUEUED && str_eq(state, "RUNNING")) {
            job->stage = RUNNING;
            job->started = proc_clock();
            tell(b, job,
                 (struct event){.kind = EVENT_PHASE,
                                .text = str_fmt(a, "running as job %s", job->id)});
        }
        return;
    }
    job->ended = job->ended > 0 ? job->ended : proc_clock();
    if (fs_exists(record_path(a, job->node->here->prefix))) {
        job->stage = DONE;
        unlink(slurm_output_path(a, job->node, b->in->store->root));
        tell(b, job, (struct event){.kind = EVENT_INSTALLED});
    } else if ((state && !str_eq(state, "COMPLETED")) ||
               proc_clock() - job->ended > GRACE_SECONDS) {
        fail(b, job, state);
    }
}

/* Slurm would keep a job whose dependency has failed waiting for ever. */
static bool drop_if_doomed(struct batch *b, struct batch_job *job)
{
    EACH (need, job->needs)
        if ((*need)->stage >= FAILED) {
            job->stage = SKIPPED;
            tell(b, job, (struct event){.kind = EVENT_SKIPPED, .text = (*need)->node->name});
            cancel(b, STRS(b->arena, job->id));
            return true;
        }
    return false;
}

static void take_news(struct batch *b, const char *listing)
{
    strs waiting = {0};
    EACH (each, b->jobs) {
        struct batch_job *job = *each;
        if (is_open(job) && !drop_if_doomed(b, job))
            update(b, job,
                   pattern_find(b->arena, str_fmt(b->arena, "^%s ([A-Z_]+)", job->id), listing));
    }
    EACH (job, b->jobs)
        if (b->failed.n && !b->in->keep_going && (*job)->stage == QUEUED && (*job)->ended == 0) {
            (*job)->stage = SKIPPED;
            PUSH(b->arena, waiting, (*job)->id);
        }
    cancel(b, waiting);
}

static bool follow(struct batch *b, struct diag *d)
{
    strs argv = STRS(b->arena, "squeue", "--noheader", "--all", "--states=all", "--format=%i %T",
                     str_fmt(b->arena, "--user=%d", getuid()));
    double since = proc_clock();
    for (size_t failed_polls = 0, open; (open = open_ids(b).n);) {
        /* A long wait is no reason to ask the controller often. */
        double pause = SHORTEST_PAUSE + (proc_clock() - since) / 10;
        struct arena scratch = {0};
        struct diag attempt = {.arena = &scratch};
        const char *listing;
        if (!pause_for(b, pause < LONGEST_PAUSE ? pause : LONGEST_PAUSE))
            return false;
        failed_polls = ask_slurm(b, argv, &listing, &attempt) ? 0 : failed_polls + 1;
        if (!failed_polls)
            take_news(b, listing);
        if (failed_polls == MOST_FAILED_POLLS)
            diag_fail(d, "cannot follow the jobs: %s", diag_line(&attempt));
        arena_free(&scratch);
        if (failed_polls == MOST_FAILED_POLLS)
            return false;
        since = open_ids(b).n < open ? proc_clock() : since;
        observer_tell(b->in->observer, (struct event){.kind = EVENT_TICK});
    }
    return true;
}

/* Compute nodes often have no network, so sources are fetched here, and what can be restored at
 * once is. `list` keeps what is left for jobs. */
static bool prepare_here(struct installer *in, nodes *list, const struct graph *graph,
                         struct diag *d)
{
    struct map later = {0};
    nodes restorable = {0}, sources = {0}, rest = {0};
    EACH (node, *list) {
        bool waits = (*node)->here->state == NODE_TO_BUILD;
        EACH (edge, (*node)->deps)
            waits |= (edge->types & DEP_RUNTIME) && map_get(&later, edge->node->hash);
        if (waits)
            map_add(in->arena, &later, (*node)->hash);
        nodes *group = waits ? &rest : &restorable;
        PUSH(in->arena, *group, *node);
        if ((*node)->here->state == NODE_TO_BUILD)
            PUSH(in->arena, sources, *node);
    }
    *list = rest;
    bool ok = install_fetch(in, sources, d);
    return ((ok || in->keep_going) && schedule_run(in, restorable, graph, d)) && ok;
}

/* After a failure here, the nodes that can still be installed. */
static nodes still_possible(struct installer *in, nodes list)
{
    struct map queued = {0};
    nodes possible = {0};
    store_forget(in->store);
    EACH (node, list) {
        nodes needs = install_needs(in->arena, *node);
        const char *lost = NULL;
        EACH (need, needs)
            if ((*need)->here->state != NODE_EXTERNAL && !map_get(&queued, (*need)->hash) &&
                !store_get(in->store, (*need)->hash))
                lost = (*need)->name;
        if (lost) {
            observer_tell(in->observer,
                          (struct event){.kind = EVENT_SKIPPED, .node = *node, .text = lost});
        } else if ((*node)->here->state == NODE_CACHED || !source_exists(node_source((*node))) ||
                   sources_cached(in->sources, node_source((*node)))) {
            map_add(in->arena, &queued, (*node)->hash);
            PUSH(in->arena, possible, *node);
        }
    }
    return possible;
}

/* A make's pool is not the jobs', and a user's own filters would hide them from squeue. */
static strs slurm_environment(struct arena *a)
{
    strs all = env_current(a), kept = {0};
    EACH (line, all)
        if (!str_starts(*line, "MAKEFLAGS=") && !str_starts(*line, "SQUEUE_") &&
            !str_starts(*line, "SCANCEL_"))
            PUSH(a, kept, *line);
    return kept;
}

bool slurm_run(struct installer *in, nodes list, const struct graph *graph, struct diag *d)
{
    struct arena *a = in->arena;
    struct batch b = {
        .in = in, .arena = a, .env = slurm_environment(a), .signals = proc_stop_signals()};
    sigset_t before;
    if (list.n && !path_search(a, path_dirs(a), "sbatch"))
        return diag_fail(d, "--slurm needs `sbatch`, which is not on PATH");
    bool prepared = prepare_here(in, &list, graph, d);
    if (!prepared && (!in->keep_going || in->interrupted_by))
        return false;
    list = prepared ? list : still_possible(in, list);
    sigprocmask(SIG_BLOCK, &b.signals, &before);
    bool ok = !list.n || (submit_all(&b, list, graph, d) && follow(&b, d));
    cancel(&b, open_ids(&b));
    pause_for(&b, 0);
    sigprocmask(SIG_SETMASK, &before, NULL);
    EACH (job, b.jobs)
        if ((*job)->file)
            unlink((*job)->file);
    store_forget(in->store);
    return (ok || in->interrupted_by) &&
           install_sum_up(in, b.failed, DIAG_FAILED, "installed", d) && prepared;
}
