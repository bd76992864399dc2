/* From a request to a graph that is placed on this host. It gathers the resolver's facts, and then
 * gives each of its descriptions a hash, a prefix and a status. */
#ifndef HPCPKG_REQUEST_REQUEST_H
#define HPCPKG_REQUEST_REQUEST_H

#include "cache/caches.h"
#include "resolver/resolver.h"

/* Where the facts come from, and what the user said of them. `struct problem` explains the rest. */
struct world {
    struct repos *repos;
    const struct config *config;
    struct host *host;
    struct store *store;
    const struct sources *sources;
    struct caches *caches;
    struct keep keep;
    nodes kept_compilers; /* a stack's nodes, among which a compiler is looked for first */
    /* Unless this is NULL, no install is reused that lacks a patch which fixes something, nor one
     * of these packages that its recipe would now build in another way. */
    const strs *renewed;
    struct map favoured; /* the hashes of the installs that are reused before any other */
    /* Unless it is NULL, requests that build on each other keep their reused nodes here, by hash.
     */
    struct map *finished;
    bool terse, fresh, only_pool, tests, bootstraps;
};

/* If there is no solution the error is DIAG_UNSOLVABLE, and its notes are a short proof. */
bool resolve(struct arena *a, const struct world *world, const struct spec *request,
             struct graph *out, struct diag *d);
/* Resolves, and accounts for the package or virtual `name`, which comes back as `node`. */
bool resolve_why(struct arena *a, const struct world *world, const struct spec *request,
                 const char *name, const struct node **node, why_parts *out, struct diag *d);
/* Gives a new node that would be built its prefix, and finds whether it is installed or cached. */
void place_in_store(const struct world *world, struct node *node);

#endif
