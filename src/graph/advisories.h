/* Which advisories a build would have if it were made by today's recipe. host/advisories.h says
 * which an install has. */
#ifndef HPCPKG_GRAPH_ADVISORIES_H
#define HPCPKG_GRAPH_ADVISORIES_H

#include "graph/node.h"

/* For a range, in which 23.11 and 23.11.0 are one version. */
struct version advisory_version(struct arena *a, const char *text);
/* The range that has the version, or NULL. */
const struct affected_range *advisory_range(struct arena *a, const struct advisory *advisory,
                                            struct version version);
/* Whether the node is of the kind that it is about, be it patched or not. */
bool advisory_holds(struct arena *a, const struct advisory *advisory, const struct node *node);

typedef VEC(const struct advisory *) exposure;

/* One for each id that holds for the node and that no patch fixes. `archive` may be NULL. */
exposure exposure_of(struct arena *a, const struct node *node, const struct recipe *recipe,
                     const struct archive *archive);

#endif
