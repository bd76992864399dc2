/* What speaks against reusing an install or a cached binary for a request that does not name it. */
#ifndef HPCPKG_REQUEST_REUSE_H
#define HPCPKG_REQUEST_REUSE_H

#include "request/request.h"

/* How many advisories of `recipe`, which is today's, affect the node. It need not be placed. */
size_t reuse_advisories(const struct world *world, const struct node *node,
                        const struct recipe *recipe);
/* Whether a change of the host has taken a program from the install, or from one that it needs.
 * `known` keeps the answers. */
bool reuse_has_lost_a_program(struct arena *a, const struct world *world, const struct node *node,
                              struct map *known);
/* Whether `world->renewed` rules it out. */
bool reuse_is_stale(const struct world *world, const struct node *node);

#endif
