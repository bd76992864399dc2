/* A node's hash. What goes into it is a stored format: docs/contributing/formats.md lists it,
 * and a change that alters the hash of an existing node breaks every lock and cache that names it.
 */
#ifndef HPCPKG_GRAPH_IDENTITY_H
#define HPCPKG_GRAPH_IDENTITY_H

#include "graph/node.h"

/* A digest of the patches, build section and site arguments that apply to the node. */
bool identity_recipe_digest(struct arena *a, const struct node *node, const char **out,
                            struct diag *d);
/* The hash that a description has, by itself: no recipe and nothing of its placement is read. */
const char *identity_hash(struct arena *a, const struct node *node);
/* The hash that the node would have with every private value withheld. */
const char *identity_public(struct arena *a, const struct node *node);
/* Gives the node's compilers the values that were withheld, if its hash proves them to be those
 * that the compilers of `today` have now. */
void identity_recall(struct arena *a, struct node *node, struct toolchain today);
/* Finishes the description of a build from its recipe and its dependencies' recipes, by setting
 * `recipe_digest`, `exports` and `hash`. The dependencies must have their hashes. */
bool identity_assign(struct arena *a, struct node *node, struct diag *d);

#endif
