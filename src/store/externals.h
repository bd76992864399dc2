/* The host's copies that were asked for by name, and so keep their modules while no install needs
 * them: a file in ROOT/externals for each package and prefix. */
#ifndef HPCPKG_STORE_EXTERNALS_H
#define HPCPKG_STORE_EXTERNALS_H

#include "store/store.h"

/* In the order of store_installs. A file that cannot be believed is passed over with a warning. */
nodes externals_asked_for(const struct store *store);
bool externals_has(const struct store *store, const struct node *copy);
/* Takes the place of whatever else was said of that package in that prefix. */
bool externals_add(const struct store *store, const struct node *copy, struct diag *d);
bool externals_remove(const struct store *store, const struct node *copy, struct diag *d);

#endif
