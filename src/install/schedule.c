#include "install/schedule.h"

#include "fetch/source_tree.h"
#include "install/job.h"
#include "install/jobserver.h"
#include "install/worker.h"
#include "modules/publish.h"
#include "util/proc.h"

#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { MOST_DOWNLOADS = 4, TICK_MILLISECONDS = 100 };

enum work { DOWNLOAD, BUILD };

struct running {
    struct tasks *tasks;
    struct task *task;
    enum work work;
    struct job job;
    struct worker worker;
};

struct scheduler {
    struct installer *in;
    struct tasks *tasks;
    task_list to_fetch; /* each is held until it is fetched */
    size_t next_fetch, downloads;
    VEC(struct running *) running;
    VEC(struct pollfd) fds;
    struct jobserver jobserver;
    bool wants_token;
    int signal_fd;
};

static const struct binary *binary_of(const struct tasks *ts, const struct task *t)
{
    return ts->goal != GOAL_FETCH && t->node->install.state == NODE_CACHED
               ? caches_binary(ts->in->caches, t->node->hash)
               : NULL;
}

/* A build checks a cached file itself, but only one on this host could fetch it again. */
static bool must_fetch(const struct tasks *ts, const struct task *t)
{
    const struct binary *binary = binary_of(ts, t);
    if (binary)
        return binary->remote;
    bool may_stay = t->node->install.in_place && t->node->install.installed_at > 0;
    return !may_stay && node_origin(t->node) != FROM_RELINKING && t->node->sources.n &&
           (ts->goal != GOAL_INSTALL || !source_tree_cached(ts->in->sources, t->node));
}

static void give_back(struct scheduler *s, enum work work)
{
    if (work == DOWNLOAD)
        s->downloads--;
    else
        jobserver_give(&s->jobserver);
}

static void start(struct scheduler *s, struct task *t, enum work work)
{
    struct arena *a = s->in->arena;
    struct diag d = {.arena = a};
    struct running *r = NEW(a, struct running);
    *r = (struct running){.tasks = s->tasks,
                          .task = t,
                          .work = work,
                          .job = job_for(s->in, t->node, binary_of(s->tasks, t), t->requested)};
    r->job.make_flags = s->jobserver.make_flags;
    t->state = TASK_STARTED;
    t->started = proc_clock();
    s->downloads += work == DOWNLOAD;
    if (worker_start(a, &r->worker, t->node, work == DOWNLOAD ? job_fetch : job_build, &r->job,
                     &d)) {
        PUSH(a, s->running, r);
    } else {
        give_back(s, work);
        task_fail(s->tasks, t, &d);
    }
}

static void start_what_can(struct scheduler *s)
{
    while (tasks_may_start(s->tasks) && s->downloads < MOST_DOWNLOADS &&
           s->next_fetch < s->to_fetch.n) {
        struct task *t = s->to_fetch.at[s->next_fetch++];
        if (t->state == TASK_WAITING)
            start(s, t, DOWNLOAD);
    }
    struct task *next;
    while ((next = tasks_may_start(s->tasks) ? tasks_first_ready(s->tasks) : NULL) &&
           jobserver_take(&s->jobserver))
        start(s, next, BUILD);
    s->wants_token = next;
}

static void finish_download(struct scheduler *s, struct task *t, struct event outcome)
{
    task_tell(s->tasks, t, outcome);
    t->started = 0;
    if (t->state == TASK_STARTED) {
        t->state = TASK_WAITING;
        task_release(s->tasks, t);
    }
}

static void finish_build(struct scheduler *s, const struct running *r)
{
    struct task *t = r->task;
    struct diag d = {.arena = s->in->arena};
    if (r->worker.outcome.kind == EVENT_INSTALLED &&
        (r->job.kind == JOB_BUILD || r->job.kind == JOB_REBUILD))
        timings_note(&s->tasks->timings, t->node->name, proc_clock() - t->started);
    if (task_publish(s->tasks, t, &d)) {
        task_end(s->tasks, t, r->worker.outcome);
    } else {
        t->suite = t->suite == SUITE_NOT_RUN ? SUITE_NOT_RUN : SUITE_PASSED;
        task_fail(s->tasks, t, &d);
    }
}

static void finish(struct scheduler *s, struct running *r)
{
    bool killed = !event_is_outcome(&r->worker.outcome);
    worker_finish(&r->worker);
    give_back(s, r->work);
    if (killed && r->work == BUILD)
        job_clean_up(&r->job);
    if (killed && s->in->interrupted_by)
        return;
    if (r->worker.outcome.kind == EVENT_REFUSED)
        task_refuse(s->tasks, r->task, r->worker.outcome.diag);
    else if (r->worker.outcome.kind == EVENT_FAILED)
        task_end(s->tasks, r->task, r->worker.outcome);
    else if (r->work == DOWNLOAD)
        finish_download(s, r->task, r->worker.outcome);
    else
        finish_build(s, r);
}

static void pass_on(void *context, const struct event *event)
{
    struct running *r = context;
    task_tell(r->tasks, r->task, *event);
}

static void wait_for_news(struct scheduler *s)
{
    struct arena *a = s->in->arena;
    struct signalfd_siginfo info;
    size_t n = s->running.n;
    s->fds.n = 0;
    EACH (r, s->running)
        PUSH(a, s->fds, {(*r)->worker.fd, POLLIN, 0});
    PUSH(a, s->fds, {s->signal_fd, POLLIN, 0});
    PUSH(a, s->fds, {s->wants_token ? s->jobserver.poll_fd : -1, POLLIN, 0});
    poll(s->fds.at, s->fds.n, TICK_MILLISECONDS);
    if (s->fds.at[n].revents && read(s->signal_fd, &info, sizeof info) == sizeof info)
        s->in->interrupted_by = (int)info.ssi_signo;
    s->running.n = 0;
    for (size_t i = 0; i < n; i++) {
        struct running *r = s->running.at[i];
        if (s->in->interrupted_by ||
            (s->fds.at[i].revents && !worker_listen(&r->worker, (struct observer){pass_on, r})))
            finish(s, r);
        else
            s->running.at[s->running.n++] = r;
    }
    observer_tell(s->in->observer, (struct event){.kind = EVENT_TICK});
}

/* Whether this host does more for the task than fetch. */
static bool installs_here(const struct tasks *ts, const struct task *t)
{
    return ts->goal == GOAL_INSTALL || binary_of(ts, t);
}

static bool run_here(struct tasks *ts, const sigset_t *signals, struct diag *d)
{
    struct installer *in = ts->in;
    struct scheduler s = {.in = in, .tasks = ts};
    if (!jobserver_open(in->arena, in->options.jobs, in->options.may_join_make, &s.jobserver, d))
        return false;
    in->options.jobs = s.jobserver.jobs;
    EACH (t, ts->all) {
        if (!installs_here(ts, *t))
            task_hold(*t);
        if (must_fetch(ts, *t)) {
            task_hold(*t);
            PUSH(in->arena, s.to_fetch, *t);
        }
    }
    malloc_trim(0); /* each worker is a fork, which costs by the page that we hold */
    s.signal_fd = signalfd(-1, signals, SFD_CLOEXEC | SFD_NONBLOCK);
    for (start_what_can(&s); s.running.n; start_what_can(&s))
        wait_for_news(&s);
    close(s.signal_fd);
    jobserver_close(&s.jobserver);
    EACH (t, ts->all)
        if (!installs_here(ts, *t))
            task_release(ts, *t);
    return true;
}

bool schedule_run(struct tasks *ts, struct diag *d)
{
    struct installer *in = ts->in;
    sigset_t signals = proc_stop_signals(), before;
    const struct task_runner *batch =
        ts->goal == GOAL_INSTALL_IN_BATCH && ts->all.n ? in->options.batch : NULL;
    sigprocmask(SIG_BLOCK, &signals, &before);
    bool ok = (!batch || batch->check(in->arena, d)) && run_here(ts, &signals, d);
    if (ok && batch && !ts->has_refused)
        ok = publish_rest(&in->publisher, d) && batch->run(ts, &signals, d);
    sigprocmask(SIG_SETMASK, &before, NULL);
    tasks_close(ts);
    return ok && tasks_sum_up(ts, d);
}
