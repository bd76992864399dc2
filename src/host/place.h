/* Ties a node to this host's recipes and configuration. */
#ifndef HPCPKG_HOST_PLACE_H
#define HPCPKG_HOST_PLACE_H

#include "graph/remake.h"
#include "host/host.h"

/* Gives a new node, whose dependencies are placed, and its compilers their `today`: the recipe as
 * it is now or else the install's own copy, the site's `args`, and the `env` that is declared now.
 * It runs no program, but to learn what a compiler needs that is not declared. False if a recipe
 * does not load; the node is then placed as if that recipe were gone. */
bool place_node(struct arena *a, struct host *host, struct node *node, struct diag *d);
/* Does so for whole graphs. What is placed already stays as it is. */
struct remake place_all(struct arena *a, struct host *host, struct diag *d);
/* Likewise for one graph, whose root takes the place of *node. */
bool place_on_host(struct host *host, const struct node **node, struct diag *d);
/* The first releases stored too little for every hash to be worked out again. This is true of an
 * install that does not match its hash though it can have had no exports and no declared `env`. */
bool place_shows_false_label(struct host *host, const struct node *install);
/* The copy of its recipe that an install keeps, or NULL if that cannot be read. */
const struct recipe *place_kept_recipe(struct arena *a, const struct node *node);

#endif
