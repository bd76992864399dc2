/* Locks between processes that share a store. The kernel frees a lock when its holder dies. */
#ifndef HPCPKG_STORE_LOCK_H
#define HPCPKG_STORE_LOCK_H

#include "util/diag.h"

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
};

bool lock_take(struct lock *lock, struct diag *d);
/* Does nothing if the lock is not held. */
void lock_release(struct lock *lock);

#endif
