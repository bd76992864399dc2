/* A download or a build runs in a process of its own, which leads a new process group. The group
 * dies with its worker, and the worker with us, so that no orphan writes into a later install. */
#ifndef HPCPKG_INSTALL_WORKER_H
#define HPCPKG_INSTALL_WORKER_H

#include "graph/events.h"

#include <sys/types.h>

struct worker {
    pid_t pid;
    int fd;
    struct buf input;
    const struct node *node;
    struct event outcome; /* none, by event_is_outcome, until the worker has said how it ended */
};

/* Runs in the new process. Its last event is the worker's outcome. */
typedef void worker_body(void *context, struct observer observer);

bool worker_start(struct arena *a, struct worker *w, const struct node *node, worker_body *body,
                  void *context, struct diag *d);
/* Passes on what the worker has said, but for its outcome. False once it has ended. */
bool worker_listen(struct worker *w, struct observer observer);
/* Kills whatever is left of the worker and its group. If it gave no outcome, that is a failure. */
void worker_finish(struct worker *w);
/* Starts a worker and waits for it. False, with its error, if it failed. */
bool worker_run(worker_body *body, void *context, struct observer observer, struct diag *d);

#endif
