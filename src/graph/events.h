/* What happens during an install, for whoever shows it. */
#ifndef HPCPKG_GRAPH_EVENTS_H
#define HPCPKG_GRAPH_EVENTS_H

#include "graph/node.h"

enum event_kind {
    EVENT_TICK,      /* time has passed; there is no node */
    EVENT_FETCHING,  /* a download starts */
    EVENT_BYTES,     /* done and total */
    EVENT_QUEUED,    /* text: the number of its Slurm job, which is not running */
    EVENT_PHASE,     /* text: its name */
    EVENT_WAITING,   /* text: who holds the lock; the node is NULL for the whole store's */
    EVENT_NOTICE,    /* text; the node may be NULL */
    EVENT_ABANDONED, /* the work on the node ends, and that is no failure */
    /* The rest are outcomes. */
    EVENT_FETCHED,
    EVENT_INSTALLED,
    EVENT_FOUND,     /* another process has installed it */
    EVENT_UNCHANGED, /* nothing that went into its install has changed, so that stays */
    EVENT_PASSED,    /* text: a test's output */
    EVENT_FAILED,    /* diag */
    EVENT_REFUSED,   /* diag: why a copy would not work. Only the scheduler is told */
    EVENT_SKIPPED,   /* text: the dependency that failed */
};

/* What became of a package's own tests, which --test runs. */
enum suite_result { SUITE_NOT_RUN, SUITE_PASSED, SUITE_FAILED };

struct event {
    enum event_kind kind;
    const struct node *node;
    const char *text;
    double done, total, seconds;
    const struct diag *diag;
    enum suite_result suite; /* with EVENT_INSTALLED and EVENT_FAILED */
};

static inline bool event_is_outcome(const struct event *event)
{
    return event->kind >= EVENT_FETCHED;
}

struct observer {
    void (*notify)(void *context, const struct event *event);
    void *context;
};

static inline void observer_tell(struct observer o, struct event event)
{
    o.notify(o.context, &event);
}

static inline void observer_phase(struct observer o, const char *name)
{
    observer_tell(o, (struct event){.kind = EVENT_PHASE, .text = name});
}

static inline void observer_notice(struct observer o, const char *text)
{
    observer_tell(o, (struct event){.kind = EVENT_NOTICE, .text = text});
}

/* Takes the warnings out of `d`, and tells them as notices. */
static inline void observer_warnings(struct observer o, struct diag *d)
{
    EACH (warning, d->warnings)
        observer_notice(o, *warning);
    d->warnings.n = 0;
}

/* A lock's `waiting`, whose context is an observer. */
static inline bool observer_waiting(void *context, const char *holder)
{
    observer_tell(*(struct observer *)context,
                  (struct event){.kind = EVENT_WAITING, .text = holder});
    return true;
}

#endif
