/* Resolves the successor of one install, which keeps every choice that it can. */
#ifndef HPCPKG_MANAGE_SUCCESSOR_H
#define HPCPKG_MANAGE_SUCCESSOR_H

#include "graph/remake.h"
#include "request/request.h"
#include "stack/shared_nodes.h"

/* Start one with successors_begin. */
struct successors {
    struct arena *arena;
    const struct world *world;
    const struct map *spared; /* see host_spared_edges */
    struct map by_hash;       /* from an install or an external to what takes its place */
    struct shared_nodes shared;
    struct remake placing; /* it has placed each install that has a successor */
    struct map views, working_trees, finished;
};

struct successors successors_begin(struct arena *a, const struct world *world,
                                   const struct map *spared);
/* Call these for a node's dependencies and build tools before the node itself. */
void successors_add(struct successors *s, const struct node *old, const struct node *successor);
/* With `versions` it moves on to the best of those, and with NULL it keeps its version. Nothing is
 * added if the install would come out as it is. */
bool successors_resolve(struct successors *s, const struct node *old, const version_set *versions,
                        struct diag *d);

#endif
