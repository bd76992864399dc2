/* What happens during an install, for whoever shows it. */
#ifndef HPCPKG_INSTALL_EVENTS_H
#define HPCPKG_INSTALL_EVENTS_H

#include "graph/node.h"

enum event_kind {
    EVENT_TICK,    /* time has passed; there is no node */
    EVENT_PHASE,   /* text: its name, which is "fetch" for a download */
    EVENT_BYTES,   /* done and total */
    EVENT_WAITING, /* text: who holds the lock; the node is NULL for the whole store's */
    EVENT_NOTICE,  /* text; the node may be NULL */
    EVENT_FETCHED,
    EVENT_INSTALLED, /* text: set if another process did it */
    EVENT_PASSED,    /* text: a test's output */
    EVENT_FAILED,    /* diag */
    EVENT_SKIPPED,   /* text: the dependency that failed */
};

struct event {
    enum event_kind kind;
    const struct node *node;
    const char *text;
    double done, total, seconds;
    const struct diag *diag;
};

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

/* A lock's `waiting`, whose context is an observer. */
static inline bool observer_waiting(void *context, const char *holder)
{
    observer_tell(*(struct observer *)context,
                  (struct event){.kind = EVENT_WAITING, .text = holder});
    return true;
}

#endif
