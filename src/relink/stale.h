/* Finds the copies that earlier releases made although the compiler had split a path in them. */
#ifndef HPCPKG_RELINK_STALE_H
#define HPCPKG_RELINK_STALE_H

#include "graph/node.h"

/* The files of a relinked or restored install that hold, in pieces, a path which has moved since
 * the build. Only the build's log tells what has moved; where it does not, there are none. */
strs stale_files(struct arena *a, const struct node *install, const char *root);

#endif
