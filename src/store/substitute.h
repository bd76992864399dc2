/* Whether one install can take another's place under programs that nobody here has seen. */
#ifndef HPCPKG_STORE_SUBSTITUTE_H
#define HPCPKG_STORE_SUBSTITUTE_H

#include "graph/node.h"

/* The first thing that a program could have relied on in `old` and would miss in `successor`, such
 * as "libucp.so.0". Empty if there is none. */
const char *substitute_lacks(struct arena *a, const struct node *old, const struct node *successor);

#endif
