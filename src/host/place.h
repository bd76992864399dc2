/* Ties a node to this host's recipes and configuration. */
#ifndef HPCPKG_HOST_PLACE_H
#define HPCPKG_HOST_PLACE_H

#include "host/host.h"

/* Fills in the placements of a node, of all below it and of their compilers: the recipe as it is
 * today or else the install's own copy, the site's `args`, and the `env` that is declared now. It
 * runs no program, and doing it twice costs nothing. False if a recipe does not load; the node is
 * then placed as if that recipe were gone. */
bool place_on_host(struct host *host, const struct node *node, struct diag *d);
/* The first releases stored too little for every hash to be worked out again. This is true of an
 * install that does not match its hash though it can have had no exports and no declared `env`. */
bool place_shows_false_label(struct host *host, const struct node *install);
/* The copy of its recipe that an install keeps, or NULL if that cannot be read. */
const struct recipe *place_kept_recipe(struct arena *a, const struct node *node);

#endif
