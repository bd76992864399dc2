/* Moves one unpacked source into another. Neither is trusted: each may hold links that lead
 * anywhere. */
#ifndef HPCPKG_FETCH_MERGE_TREE_H
#define HPCPKG_FETCH_MERGE_TREE_H

#include "util/diag.h"

/* Moves what the folder `from` holds to `into` under `top`, which is made if need be. Folders
 * merge, and a file that is there already is replaced, unless `keeps_existing` is set. It refuses
 * to write outside `top`. */
bool merge_tree_into(struct arena *a, const char *from, const char *top, const char *into,
                     bool keeps_existing, struct diag *d);

#endif
