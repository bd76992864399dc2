/* Puts installs in a binary cache. */
#ifndef HPCPKG_CACHE_PUSH_H
#define HPCPKG_CACHE_PUSH_H

#include "cache/storage.h"
#include "host/host.h"
#include "store/store.h"

struct push_request {
    struct host *host;
    struct store *store;
    struct storage *storage;
    const char *secret_path;
    nodes installs; /* each goes with all that it needs at run time */
    /* Called once the index lists a node. `bytes` is 0 if the cache had it already. */
    void (*listed)(void *context, const struct node *node, double bytes);
    void *context;
};

/* Any number of processes may push to one cache at once. What was packed before a failure stays in
 * the cache. */
bool push_installs(struct arena *a, const struct push_request *request, struct diag *d);

#endif
