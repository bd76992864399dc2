/* Whoever changes a root: what it needs in order to lock the store and to write the modules. */
#ifndef HPCPKG_MODULES_PUBLISHER_H
#define HPCPKG_MODULES_PUBLISHER_H

#include "graph/events.h"
#include "host/host.h"
#include "store/lock.h"
#include "store/store.h"

/* Installs whose modules are yet to be written; publish.c says when they are. */
struct unpublished {
    nodes installs;
    size_t last_size; /* how many installs the last update had to look at */
    double last_time;
};

/* Start one with all but the last two members. */
struct publisher {
    struct arena *arena;
    struct store *store;
    struct host *host;
    struct observer observer;
    const char *command; /* as the history has it */
    bool is_in_store;    /* see publisher_stay */
    struct unpublished unpublished;
};

/* Locks the store, and opens it for writing. Installs share it; whatever removes things has it
 * alone, so that nothing goes from under a build. */
bool publisher_enter(struct publisher *pub, enum lock_mode mode, struct lock *lock, struct diag *d);
/* Likewise for work of several steps, none of which then takes the lock again. */
bool publisher_stay(struct publisher *pub, enum lock_mode mode, struct lock *lock, struct diag *d);
void publisher_leave(struct publisher *pub, struct lock *lock);
/* Opens it for writing, and migrates it if need be, with no lock. */
bool publisher_prepare(struct publisher *pub, struct diag *d);

#endif
