/* Which advisories a build would have if it were made by today's recipe. host/advisories.h says
 * which an install has. */
#ifndef HPCPKG_GRAPH_ADVISORIES_H
#define HPCPKG_GRAPH_ADVISORIES_H

#include "graph/node.h"

/* A version as the ranges of advisories compare it: 23.11 and v23.11.0 are the same, and
 * 3.13a1 is before 3.13. */
struct version advisory_version(struct arena *a, const char *text);
/* The range that has the version, or NULL. */
const struct affected_range *advisory_range(struct arena *a, const struct advisory *advisory,
                                            struct version version);
/* Whether the advisory is about such a node, be it patched or not. */
bool advisory_holds(struct arena *a, const struct advisory *advisory, const struct node *node);

typedef VEC(const struct advisory *) advisory_list;

/* One for each id that holds for the node and that no patch fixes. `archive` may be NULL. */
advisory_list advisories_unfixed(struct arena *a, const struct node *node,
                                 const struct recipe *recipe, const struct archive *archive);

#endif
