/* Nodes as JSON: the shape that `spec --json` prints, and that records, the index, locks and caches
 * keep. Reading checks a description against its hash. Private values and what a URL must not
 * show are never written. */
#ifndef HPCPKG_GRAPH_JSON_H
#define HPCPKG_GRAPH_JSON_H

#include "graph/node.h"
#include "util/json.h"

/* The description alone, which is the same in any root and on any host. */
json_t *description_to_json(struct arena *a, const struct node *node);
/* The description and its install. */
json_t *node_to_json(struct arena *a, const struct node *node);
/* {"roots": [...], "nodes": [...]}, each node before its dependencies. */
json_t *graph_to_json(struct arena *a, const struct graph *graph);

enum node_reading {
    NODE_READ,
    NODE_LACKS_DEPENDENCY, /* it is sound, and comes without the edges that lead nowhere */
    NODE_ALTERED,          /* it does not match its hash */
    NODE_MALFORMED,
};

/* Returns the node with a given hash, or NULL. */
typedef const struct node *node_finder(void *context, const char *hash);
/* Reads either shape. *out is NULL if it is altered or malformed. */
enum node_reading node_from_json(struct arena *a, const json_t *value, node_finder *find,
                                 void *context, struct node **out);

#endif
