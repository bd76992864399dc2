/* Describes a node that is yet to be built again, on other dependencies than it was resolved with.
 */
#ifndef HPCPKG_INSTALL_DERIVE_H
#define HPCPKG_INSTALL_DERIVE_H

#include "store/store.h"

/* Gives a new description its prefix, and its state in this store. */
void derive_place(struct store *store, const struct node *node);
/* Places it as a build in this root, even if an upstream has it. */
void derive_place_anew(struct store *store, const struct node *node);
/* `substitutes` leads from a hash to the node that takes its place. It gains those that are derived
 * on the way. *out is the node itself if nothing below it has one. */
bool derive_node(struct store *store, const struct node *node, struct map *substitutes,
                 const struct node **out, struct diag *d);

#endif
