/* Which installs are in force, each by the history of the root that holds it. */
#ifndef HPCPKG_STORE_TENURE_H
#define HPCPKG_STORE_TENURE_H

#include "store/upgrades.h"

/* As upgrades_successor and upgrades_tenure, but also for an upstream's install. */
const struct node *tenure_successor(struct store *store, const struct node *install);
enum tenure tenure_of(struct store *store, const struct node *install);
/* Among those of each name, the ones with the best tenure; and if this root has one of these, none
 * of an upstream's. */
nodes tenure_in_force(struct store *store, nodes installs);

#endif
