/* What speaks against reusing an install or a cached binary for a request that does not name it. */
#ifndef HPCPKG_REQUEST_REUSE_H
#define HPCPKG_REQUEST_REUSE_H

#include "request/request.h"

/* By an advisory of `recipe`, which is today's. The node need not be placed. */
bool reuse_is_affected(const struct world *world, const struct node *node,
                       const struct recipe *recipe);

#endif
