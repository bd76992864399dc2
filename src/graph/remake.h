/* Makes a graph anew with other nodes in it, since a node itself never changes. */
#ifndef HPCPKG_GRAPH_REMAKE_H
#define HPCPKG_GRAPH_REMAKE_H

#include "graph/node.h"

struct remake {
    struct arena *arena;
    /* Gives the node that takes the place of `was`. `node` is `was` with its dependencies remade,
     * and the very same if none of them has changed. */
    const struct node *(*edit)(struct remake *r, const struct node *node, const struct node *was);
    void *context;
    struct diag *diag;
    bool failed;     /* an edit sets it, and says why in `diag` */
    struct map made; /* by node_key; it may be filled beforehand */
};

/* Each node is edited once, after its dependencies. */
const struct node *remake_node(struct remake *r, const struct node *node);
nodes remake_nodes(struct remake *r, nodes list);
struct graph remake_graph(struct remake *r, const struct graph *graph);

#endif
