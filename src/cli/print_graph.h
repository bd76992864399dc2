/* Draws a resolved graph as text. */
#ifndef HPCPKG_CLI_PRINT_GRAPH_H
#define HPCPKG_CLI_PRINT_GRAPH_H

#include "graph/node.h"

/* Each node once, as near a root as it occurs, with its state, hash and whole spec. */
void print_spec_tree(struct arena *a, const struct graph *graph);
/* Every edge, with its types. */
void print_edge_tree(struct arena *a, const struct graph *graph);
void print_dot(struct arena *a, const struct graph *graph);

#endif
