/* Runs a recipe's `tests` against an install, as a package that depends on it would use it. */
#ifndef HPCPKG_INSTALL_SMOKE_H
#define HPCPKG_INSTALL_SMOKE_H

#include "host/host.h"
#include "store/store.h"

enum smoke_outcome { SMOKE_PASSED, SMOKE_FAILED, SMOKE_SKIPPED };

struct smoke_result {
    const char *name;
    enum smoke_outcome outcome;
    const char *detail; /* why it failed or was skipped */
    const char *output;
    double seconds;
};

struct smoke {
    struct arena *arena;
    struct store *store;
    struct host *host;
    void (*report)(void *context, const struct smoke_result *result);
    void *context;
};

/* The checks run too if the install owes any, and *owed is those that have still not passed. False
 * only if the tests could not be run. The store is not written to. */
bool smoke_run(const struct smoke *s, const struct node *install, strs *owed, struct diag *d);

#endif
