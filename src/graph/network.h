/* Whether a build may reach the network. This is a permission, and so no part of the hash. */
#ifndef HPCPKG_GRAPH_NETWORK_H
#define HPCPKG_GRAPH_NETWORK_H

#include "graph/node.h"

bool node_wants_network(const struct node *node);

#endif
