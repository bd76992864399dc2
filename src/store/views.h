/* Moves the profiles of views along with the installs that they link to. */
#ifndef HPCPKG_STORE_VIEWS_H
#define HPCPKG_STORE_VIEWS_H

#include "profile/profiles.h"
#include "store/store.h"

/* After the other owners have got their fresh generations. A view of a stack gets that stack's
 * roots. Any other gets the successor of each install that no stack or request has in force now. */
void views_follow_installs(struct store *store, struct profiles *p);

#endif
