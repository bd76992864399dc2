/* Nodes as JSON: the shape that `spec --json` prints, and that records and the index keep. */
#ifndef HPCPKG_GRAPH_JSON_H
#define HPCPKG_GRAPH_JSON_H

#include "graph/node.h"
#include "util/json.h"

json_t *node_to_json(struct arena *a, const struct node *node);
/* {"roots": [...], "nodes": [...]}, each node before its dependencies. */
json_t *graph_to_json(struct arena *a, const struct graph *graph);

/* Returns the node with a given hash, or NULL. */
typedef struct node *node_finder(void *context, const char *hash);
/* NULL if the value is not a whole node, or if `find` lacks one of its dependencies. */
struct node *node_from_json(struct arena *a, const json_t *value, node_finder *find, void *context);

#endif
