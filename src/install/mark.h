/* Changes whether installs are kept for their own sake. */
#ifndef HPCPKG_INSTALL_MARK_H
#define HPCPKG_INSTALL_MARK_H

#include "install/install.h"
#include "store/wants.h"

/* As a direct request does. */
bool mark_asked(struct installer *in, nodes installs, struct diag *d);
/* Takes back the direct request, and warns of each stack or view that still wants one. */
bool mark_dependency(struct installer *in, nodes installs, struct diag *d);
/* Takes hashes out of one of `wants`, and writes them. What nobody asks for any more becomes a
 * dependency. The caller holds the store's lock alone. */
bool mark_withdraw(struct installer *in, struct wants *wants, struct want *want, strs hashes,
                   struct diag *d);

#endif
