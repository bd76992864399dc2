/* Keeps the index and the modulefiles in step with the store's records. */
#ifndef HPCPKG_MODULES_PUBLISH_H
#define HPCPKG_MODULES_PUBLISH_H

#include "graph/events.h"
#include "host/host.h"
#include "store/lock.h"
#include "store/store.h"

/* A publisher is whoever changes a root: it has what is needed to lock the store and to write the
 * modules. */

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
/* Opens the store for writing, and migrates it if need be, with no lock. */
bool publisher_prepare(struct publisher *pub, struct diag *d);

/* Those of these installs that lack a module. */
nodes publish_lacking(struct publisher *pub, nodes installed);
/* Indexes an install whose record has been written, and writes its module. Doing it twice does no
 * harm. Among many builds that end in quick succession, it may be put off until publish_rest. */
bool publish_install(struct publisher *pub, const struct node *node, struct diag *d);
bool publish_rest(struct publisher *pub, struct diag *d);
/* Tidies what a killed switch of names has left, if anything. */
bool publish_settle(struct publisher *pub, struct diag *d);
/* Replaces the list of an install's checks that are yet to be run. It takes the store's lock. */
bool publish_owed(struct publisher *pub, const struct node *install, strs owed, struct diag *d);

/* Gives a module to each of the host's copies in `list` that can have one, and keeps it until the
 * request is taken back, without `asked`. It takes the store's lock. */
bool publish_host_copies(struct publisher *pub, nodes list, bool asked, struct diag *d);

#endif
