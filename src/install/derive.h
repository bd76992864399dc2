/* Describes a node that is yet to be built again, on other dependencies than it was resolved with.
 */
#ifndef HPCPKG_INSTALL_DERIVE_H
#define HPCPKG_INSTALL_DERIVE_H

#include "store/store.h"

/* Gives a new description its prefix, and its state in this store. */
void derive_place(struct store *store, struct node *node);
/* Places it as a build in this root, even if an upstream has it. */
void derive_place_anew(struct store *store, struct node *node);
/* A copy with the hash that it has now, and placed; NULL if it has none. */
struct node *derive_node(struct store *store, const struct node *node, struct diag *d);

#endif
