/* All of a node's sources at once: its version's own, its resources and their submodules. */
#ifndef HPCPKG_FETCH_SOURCE_TREE_H
#define HPCPKG_FETCH_SOURCE_TREE_H

#include "fetch/sources.h"

/* Puts verified copies in the cache. */
bool source_tree_fetch(const struct sources *s, const struct node *node, struct diag *d);
/* The bytes of those copies, without submodules. */
double source_tree_size(const struct sources *s, const struct node *node);
/* Whether source_tree_fetch would certainly need no network. */
bool source_tree_cached(const struct sources *s, const struct node *node);
/* Fails, as a request with no solution does, if a resource cannot be had offline. */
bool source_tree_check_offline(const struct sources *s, const struct node *node, struct diag *d);
/* Makes `dir` from what was fetched, and writes nothing outside it. `dir` is there already only
 * if it is the copy of a working tree, whose own files then stay. */
bool source_tree_unpack(const struct sources *s, const struct node *node, const char *dir,
                        struct diag *d);

#endif
