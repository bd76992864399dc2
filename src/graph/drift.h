/* Compares an install with its recipe as that is today. */
#ifndef HPCPKG_GRAPH_DRIFT_H
#define HPCPKG_GRAPH_DRIFT_H

#include "graph/node.h"

/* Whether node->recipe and node->site_args would build it in another way, or not at all.
 * Sets node->archive if the recipe still lists the install's. */
bool recipe_has_drifted(struct arena *a, const struct node *node);

#endif
