/* What the commands do with a stack file and its lock. */
#ifndef HPCPKG_STACK_STACK_H
#define HPCPKG_STACK_STACK_H

#include "graph/diff.h"
#include "profile/owner.h"
#include "request/request.h"
#include "stack/file.h"

/* Keeps what it can of the lock, if there is one. With `locked`, it has to keep all of it. A root
 * that `ahead` replaces may be one that could no longer be built. */
bool stack_resolve(struct arena *a, const struct world *world, const struct stack_file *file,
                   bool locked, replacements ahead, struct graph *out, struct diag *d);

struct relocking {
    differences differences; /* from the lock that was there */
    size_t specs, packages;
    bool unchanged;
};

/* Writes the lock. `updates` names what is to be resolved anew, or holds the word `all`. */
bool stack_write_lockfile(struct arena *a, struct world world, const struct stack_file *file,
                          strs updates, struct relocking *out, struct diag *d);

#endif
