/* The packages of one command and the order among them: which may start, which goes first, and what
 * a failure means for the rest. schedule.c runs them here, and a task_runner elsewhere. */
#ifndef HPCPKG_INSTALL_TASKS_H
#define HPCPKG_INSTALL_TASKS_H

#include "install/install.h"
#include "store/timings.h"

#include <signal.h>

enum task_goal {
    GOAL_FETCH,
    GOAL_INSTALL,
    GOAL_INSTALL_IN_BATCH, /* fetch and restore here, and build in jobs */
};

enum task_state { TASK_WAITING, TASK_STARTED, TASK_DONE, TASK_FAILED, TASK_SKIPPED, TASK_REFUSED };

typedef VEC(struct task *) task_list;

struct task {
    const struct node *node;
    bool requested;
    enum task_state state;
    task_list needs, dependents; /* the direct ones */
    size_t obstacles;            /* its needs that are not done, and its holds */
    double height;               /* seconds of the longest chain of builds that starts with it */
    size_t rank;                 /* its place in `all` */
    double started;              /* by proc_clock; 0 if its work was never seen to start */
    enum suite_result suite;
    bool is_unchanged; /* it ended in EVENT_UNCHANGED */
};

struct tasks {
    struct installer *in;
    enum task_goal goal;
    task_list all;   /* the highest first, and so each after its needs */
    task_list ready; /* a heap by rank, with some that are ready no longer */
    struct timings timings;
    enum diag_kind worst; /* of the failures so far */
    bool has_refused;
};

/* A batch system. */
struct task_runner {
    /* Whether it is there. */
    bool (*check)(struct arena *a, struct diag *d);
    /* Runs the tasks that still wait. `signals` are blocked, and any of them cancels the jobs. A
     * job that fails is its task's failure: this fails only if the system cannot be used. */
    bool (*run)(struct tasks *ts, const sigset_t *signals, struct diag *d);
};

/* Each node of `list` comes after its dependencies. The `roots` count as asked for. */
struct tasks tasks_open(struct installer *in, nodes list, nodes roots, enum task_goal goal);
void tasks_close(struct tasks *ts);
/* The error for an interruption, or for the tasks that failed or were refused. True if
 * there was none. */
bool tasks_sum_up(const struct tasks *ts, struct diag *d);

/* False after an interruption, and after a failure unless the install keeps going. */
bool tasks_may_start(const struct tasks *ts);
/* The highest task that waits and has no obstacle, or NULL. */
struct task *tasks_first_ready(struct tasks *ts);

/* A task is not ready until it is released as often as it was held. */
void task_hold(struct task *t);
void task_release(struct tasks *ts, struct task *t);
/* Makes a task that was started wait again. */
void task_put_back(struct tasks *ts, struct task *t);
/* Passes an event on to the observer, with the task's node and time. */
void task_tell(const struct tasks *ts, struct task *t, struct event event);
/* Gives the task's install its place in the index and its module, and tells any warnings. */
bool task_publish(struct tasks *ts, struct task *t, struct diag *d);
/* Tells the outcome. After a failure, all that needs the task is skipped. */
void task_end(struct tasks *ts, struct task *t, struct event outcome);
void task_fail(struct tasks *ts, struct task *t, const struct diag *d);
/* Ends a restore or a relink that is to become a build. All that needs it waits for the next run,
 * and the rest goes on. */
void task_refuse(struct tasks *ts, struct task *t, const struct diag *why);

#endif
