/* A wrapper such as mpicc writes prefixes into users' programs, where an upgrade cannot reach them.
 * So a script goes in front of it, and hands out the paths of store/lasting.h in their place. */
#ifndef HPCPKG_AUDIT_LASTING_WRAPPERS_H
#define HPCPKG_AUDIT_LASTING_WRAPPERS_H

#include "graph/node.h"

/* For each program that the recipe lists under `wrappers`. Doing it twice does no harm. */
bool lasting_wrappers_put(struct arena *a, const struct node *node, struct diag *d);

#endif
