/* Finds the installs that a direct request replaces: those that it builds again in the same way,
 * because their recipe has changed, or that of something which they need. */
#ifndef HPCPKG_MANAGE_RENEWAL_H
#define HPCPKG_MANAGE_RENEWAL_H

#include "profile/owner.h"
#include "store/store.h"

/* The graph has been resolved, and need not be installed yet. */
replacements renewals_in(struct store *store, const struct graph *graph);

#endif
