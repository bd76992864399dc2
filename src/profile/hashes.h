/* Sets of hashes, as sorted lists that are never changed in place. */
#ifndef HPCPKG_PROFILE_HASHES_H
#define HPCPKG_PROFILE_HASHES_H

#include "graph/node.h"

/* Of any list. */
strs hashes_set(struct arena *a, strs list);
/* Externals are left out. */
strs hashes_of(struct arena *a, nodes list);
bool hashes_have(strs set, const char *hash);
bool hashes_equal(strs x, strs y);
/* `more` and `others` may be any lists. */
strs hashes_with(struct arena *a, strs set, strs more);
strs hashes_without(struct arena *a, strs set, strs others);

#endif
