/* Moves the modules' short names from installs to their successors, and back. No install changes.
 * Each function that takes an installer takes the store's lock, which the caller must not hold. */
#ifndef HPCPKG_INSTALL_SWITCH_H
#define HPCPKG_INSTALL_SWITCH_H

#include "graph/succession.h"
#include "install/install.h"
#include "store/upgrades.h"

/* Call it before a successor is installed. Until the switch, those that are missing now take no
 * short name from another install, and neither does what is missing below them. */
bool switch_prepare(struct installer *in, successions list, struct diag *d);
/* Every successor has to be installed. Each counts as asked for if the install that it replaces
 * does. It passes over what is in force already, so doing it twice does no harm. */
bool switch_to_successors(struct installer *in, successions list, struct diag *d);

/* The upgrade that a rollback would undo. It fails if there is none, or if an install that would
 * come back is gone. */
bool switch_last_upgrade(struct store *store, struct upgrade *out, struct diag *d);
/* It fails if that is no longer the last upgrade. */
bool switch_back(struct installer *in, const struct upgrade *last, struct diag *d);

#endif
