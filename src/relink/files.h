/* Fills a relinked install's prefix with the files of the one that it is made from. */
#ifndef HPCPKG_RELINK_FILES_H
#define HPCPKG_RELINK_FILES_H

#include "graph/node.h"

/* The prefix of `node` has to exist. Paths that led into `from` and its dependencies lead into
 * `node` and its own afterwards, or this fails. */
bool relink_files(struct arena *a, const struct node *from, const struct node *node,
                  struct diag *d);

#endif
