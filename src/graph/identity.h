/* A node's hash. What goes into it is a stored format: docs/architecture.md lists it, and a change
 * that alters the hash of an existing node breaks every lock and cache that names it. */
#ifndef HPCPKG_GRAPH_IDENTITY_H
#define HPCPKG_GRAPH_IDENTITY_H

#include "graph/node.h"

/* A digest of the patches, build section and site arguments that apply to the node. */
bool identity_recipe_digest(struct arena *a, const struct node *node, const char **out,
                            struct diag *d);
/* Sets `recipe_digest` and `hash`. The node's dependencies must have theirs. */
bool identity_assign(struct arena *a, struct node *node, struct diag *d);
void identity_assign_external(struct arena *a, struct node *node);

#endif
