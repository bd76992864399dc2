/* Moves one unpacked source into another. Neither is trusted: each may hold links that lead
 * anywhere. */
#ifndef HPCPKG_FETCH_GRAFT_H
#define HPCPKG_FETCH_GRAFT_H

#include "util/diag.h"

/* Moves what the folder `from` holds to `into` under `top`, which is made if need be. Folders
 * merge, and a file that is there already is replaced, unless `keeps` is set. It refuses to write
 * outside `top`. */
bool graft_tree(struct arena *a, const char *from, const char *top, const char *into, bool keeps,
                struct diag *d);

#endif
