/* What speaks against reusing an install or a cached binary for a request that does not name it. */
#ifndef HPCPKG_REQUEST_REUSE_H
#define HPCPKG_REQUEST_REUSE_H

#include "request/request.h"

/* How many advisories of `recipe`, which is today's, affect the node. It need not be placed. */
size_t reuse_advisories(const struct world *world, const struct node *node,
                        const struct recipe *recipe);
/* Whether `world->renewed` rules it out. */
bool reuse_is_stale(const struct world *world, const struct node *node);

#endif
