/* Locks between processes that share a store. A lock is free again once its holder is dead. */
#ifndef HPCPKG_STORE_LOCK_H
#define HPCPKG_STORE_LOCK_H

#include "config/store.h"
#include "util/diag.h"
#include "util/map.h"

#include <sys/types.h>

/* A claim takes the place of flock on a file system whose locks are missing or cover only one node.
 * docs/contributing/formats.md gives the protocol. */

struct claim {
    const char *dir; /* of the claims on one lock */
    bool shared, inherited;
    unsigned lease;

    const char *path; /* while it is held */
    int fd;
    pid_t keeper;
    struct map seen; /* other nodes' claims, and when each last showed life */
};

enum lock_mode {
    LOCK_SHARED,
    LOCK_EXCLUSIVE,
    /* Exclusive, and held by the programs that we start too, so that it outlasts every process
     * that could still write. */
    LOCK_INHERITED,
};

struct lock {
    const char *root, *name;
    enum lock_mode mode;
    /* Called before a wait, with a description of the holder. If it returns false, so does
     * lock_take. NULL waits in silence. */
    bool (*waiting)(void *context, const char *holder);
    void *context;
    int fd;
    struct claim claim;
};

/* Turns the store over to claims if the settings or its file system call for it. The choice is kept
 * in the store, so that it binds every node. */
bool lock_choose_method(const char *root, struct lock_settings settings, struct diag *d);
bool lock_take(struct lock *lock, struct diag *d);
/* A `waiting` that always declines. */
bool lock_never_wait(void *context, const char *holder);
/* Does nothing if the lock is not held. */
void lock_release(struct lock *lock);

#endif
