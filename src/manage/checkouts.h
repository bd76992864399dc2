/* Keeps the root's copy of each stack's recipes as they were last read, so that to delete a
 * checkout takes back no advisory and no fix. */
#ifndef HPCPKG_MANAGE_CHECKOUTS_H
#define HPCPKG_MANAGE_CHECKOUTS_H

#include "profile/profiles.h"
#include "store/store.h"

/* Copies all the repositories of a stack that is being installed from its file. */
bool checkouts_copy(struct store *store, unsigned profile, const struct owner *owner,
                    struct diag *d);
/* For any other command: copies those that are still there, if this user may write to the root. A
 * failure is only a warning. */
void checkouts_refresh(struct store *store, const struct profile *stack, struct diag *d);
/* Removes the copies that no stack reads, nor would after any rollbacks. The caller has the store
 * alone. */
void checkouts_prune(struct store *store);

#endif
