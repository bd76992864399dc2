/* Which advisories a build would have if it were made by today's recipe. host/advisories.h says
 * which an install has. */
#ifndef HPCPKG_GRAPH_EXPOSURE_H
#define HPCPKG_GRAPH_EXPOSURE_H

#include "graph/node.h"

typedef VEC(const struct advisory *) exposure;

/* One for each id that holds for the node and that no patch fixes. `archive` may be NULL. */
exposure exposure_of(struct arena *a, const struct node *node, const struct recipe *recipe,
                     const struct archive *archive);

#endif
