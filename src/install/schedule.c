#include "install/schedule.h"

#include "install/job.h"
#include "install/pool.h"
#include "install/publish.h"
#include "install/worker.h"
#include "store/timings.h"
#include "util/proc.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { MOST_DOWNLOADS = 4, TICK_MILLISECONDS = 100 };

enum stage { TO_FETCH, FETCHING, TO_BUILD, BUILDING, DONE, FAILED, SKIPPED };

struct task {
    struct job job;
    enum stage stage;
    VEC(struct task *) needs;
    double height; /* seconds of the longest chain of builds that starts with this one */
    struct worker worker;
    double started;
};

struct scheduler {
    struct installer *in;
    struct arena *arena;
    VEC(struct task *) tasks; /* the highest first */
    struct pool pool;
    struct timings timings;
    bool builds, wants_token;
    size_t downloads, running, failures;
    enum diag_kind worst;
    int signal_fd;
};

static int compare_heights(const void *x, const void *y)
{
    const struct task *p = *(struct task *const *)x, *q = *(struct task *const *)y;
    if (p->height != q->height)
        return p->height > q->height ? -1 : 1;
    return strcmp(p->job.node->name, q->job.node->name);
}

static void make_tasks(struct scheduler *s, nodes list, const struct graph *graph)
{
    struct map by_hash = {0};
    EACH (each, list) {
        const struct node *node = *each;
        struct task *t = NEW(s->arena, struct task);
        t->job = (struct job){.installer = s->in, .node = node, .make_flags = s->pool.make_flags};
        t->job.requested = graph && install_is_requested(s->in, graph, node);
        if (graph && node->here->state == NODE_CACHED)
            t->job.binary = caches_binary(s->in->caches, node->hash);
        /* A build checks the cached file itself. */
        if (t->job.binary ? !t->job.binary->remote
                          : !source_exists(node_source(node)) ||
                                (graph && sources_cached(s->in->sources, node_source(node))))
            t->stage = graph ? TO_BUILD : DONE;
        nodes deps = install_needs(s->arena, node);
        EACH (dep, deps)
            if (graph && map_get(&by_hash, (*dep)->hash))
                PUSH(s->arena, t->needs, map_get(&by_hash, (*dep)->hash));
        map_put(s->arena, &by_hash, node->hash, t);
        PUSH(s->arena, s->tasks, t);
    }
    for (size_t i = s->tasks.n; i-- > 0;) {
        struct task *t = s->tasks.at[i];
        t->height += timings_estimate(&s->timings, t->job.node->name);
        EACH (need, t->needs)
            if ((*need)->height < t->height)
                (*need)->height = t->height;
    }
    SORT(s->tasks, compare_heights);
}

static void fail(struct scheduler *s, struct task *t, const struct diag *d)
{
    t->stage = FAILED;
    s->failures++;
    s->worst = d->kind > s->worst ? d->kind : s->worst;
    observer_tell(s->in->observer,
                  (struct event){.kind = EVENT_FAILED, .node = t->job.node, .diag = d});
}

static void release(struct scheduler *s, const struct task *t)
{
    s->running--;
    if (t->stage == FETCHING)
        s->downloads--;
    else
        pool_give(&s->pool);
}

static void start(struct scheduler *s, struct task *t, enum stage stage)
{
    struct diag d = {.arena = s->arena};
    t->stage = stage;
    t->started = proc_clock();
    s->running++;
    s->downloads += stage == FETCHING;
    if (!worker_start(s->arena, &t->worker, t->job.node, stage == FETCHING ? job_fetch : job_build,
                      &t->job, &d)) {
        release(s, t);
        fail(s, t, &d);
    }
}

/* Whether all that it needs is installed. If something never will be, it is skipped. */
static bool is_ready(struct scheduler *s, struct task *t)
{
    bool ready = true;
    EACH (need, t->needs) {
        ready &= (*need)->stage == DONE;
        if ((*need)->stage < FAILED)
            continue;
        t->stage = SKIPPED;
        observer_tell(s->in->observer, (struct event){.kind = EVENT_SKIPPED,
                                                      .node = t->job.node,
                                                      .text = (*need)->job.node->name});
        return false;
    }
    return ready;
}

static void start_what_can(struct scheduler *s)
{
    s->wants_token = false;
    EACH (each, s->tasks) {
        struct task *t = *each;
        if (s->failures && !s->in->keep_going)
            return;
        if (t->stage == TO_FETCH && s->downloads < MOST_DOWNLOADS)
            start(s, t, FETCHING);
        if (t->stage != TO_BUILD || !is_ready(s, t))
            continue;
        if (!s->wants_token && pool_take(&s->pool))
            start(s, t, BUILDING);
        else
            s->wants_token = true;
    }
}

static void finish(struct scheduler *s, struct task *t)
{
    struct diag d = {.arena = s->arena};
    bool killed = t->worker.outcome.kind == EVENT_TICK;
    worker_finish(&t->worker);
    release(s, t);
    struct event outcome = t->worker.outcome;
    outcome.seconds = proc_clock() - t->started;
    if (killed && t->stage == BUILDING)
        job_clean_up(&t->job);
    if (killed && s->in->interrupted_by) {
        t->stage = FAILED;
    } else if (outcome.kind == EVENT_FAILED) {
        fail(s, t, outcome.diag);
    } else if (t->stage == BUILDING &&
               !publish_install(s->in->store, s->in->config, s->in->host->repos, t->job.node,
                                t->job.requested, &d)) {
        fail(s, t, &d);
    } else {
        if (t->stage == BUILDING && !outcome.text && !t->job.binary)
            timings_note(&s->timings, t->job.node->name, outcome.seconds);
        t->stage = t->stage == FETCHING && s->builds ? TO_BUILD : DONE;
        observer_tell(s->in->observer, outcome);
    }
}

static bool is_running(const struct task *t)
{
    return t->stage == FETCHING || t->stage == BUILDING;
}

static void wait_for_news(struct scheduler *s, struct pollfd *fds)
{
    size_t n = s->tasks.n;
    for (size_t i = 0; i < n; i++)
        fds[i] =
            (struct pollfd){is_running(s->tasks.at[i]) ? s->tasks.at[i]->worker.fd : -1, POLLIN, 0};
    fds[n] = (struct pollfd){s->signal_fd, POLLIN, 0};
    fds[n + 1] = (struct pollfd){s->wants_token ? s->pool.poll_fd : -1, POLLIN, 0};
    poll(fds, n + 2, TICK_MILLISECONDS);
    struct signalfd_siginfo info;
    if (fds[n].revents && read(s->signal_fd, &info, sizeof info) == sizeof info)
        s->in->interrupted_by = (int)info.ssi_signo;
    for (size_t i = 0; i < n; i++) {
        struct task *t = s->tasks.at[i];
        if (is_running(t) && (s->in->interrupted_by ||
                              (fds[i].revents && !worker_listen(&t->worker, s->in->observer))))
            finish(s, t);
    }
    observer_tell(s->in->observer, (struct event){.kind = EVENT_TICK});
}

static bool sum_up(const struct scheduler *s, struct diag *d)
{
    strs failed = {0};
    EACH (t, s->tasks)
        if ((*t)->stage == FAILED)
            PUSH(s->arena, failed, node_label(s->arena, (*t)->job.node));
    return install_sum_up(s->in, failed, s->worst, s->builds ? "installed" : "fetched", d);
}

bool schedule_run(struct installer *in, nodes list, const struct graph *graph, struct diag *d)
{
    struct scheduler s = {.in = in, .arena = in->arena, .builds = graph};
    sigset_t signals = proc_stop_signals(), before;
    if (!pool_open(s.arena, in->jobs, in->may_join_make, &s.pool, d))
        return false;
    in->jobs = s.pool.jobs;
    s.timings = timings_open(s.arena, in->store->root);
    make_tasks(&s, list, graph);
    sigprocmask(SIG_BLOCK, &signals, &before);
    s.signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    struct pollfd *fds = NEW_N(s.arena, struct pollfd, s.tasks.n + 2);
    while (!in->interrupted_by) {
        start_what_can(&s);
        if (!s.running)
            break;
        wait_for_news(&s, fds);
    }
    close(s.signal_fd);
    sigprocmask(SIG_SETMASK, &before, NULL);
    pool_close(&s.pool);
    timings_close(s.arena, &s.timings);
    return sum_up(&s, d);
}
