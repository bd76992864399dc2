/* A node's sources, as its recipe gives them: its version's archive, and then its resources. */
#ifndef HPCPKG_GRAPH_RESOURCES_H
#define HPCPKG_GRAPH_RESOURCES_H

#include "graph/node.h"

/* The resources of the node's archive and recipe whose conditions hold. A condition may speak of
 * its dependencies. */
source_list node_resources(struct arena *a, const struct node *node);
/* Completes a node that has its edges and its version's own source. */
void node_add_resources(struct arena *a, struct node *node);
/* A lock has no URLs, since a recipe may change them freely. This gives the node today's. */
void node_renew_urls(struct arena *a, struct node *node);
/* Whether the source is in the git repository `git`, whatever login either address has. */
bool source_is_in_repository(struct arena *a, const struct source *source, const char *git);

#endif
