/* Removing installs. What goes is decided under the store's lock, from the records alone, and
 * nothing goes while a record cannot be read. */
#ifndef HPCPKG_INSTALL_REMOVE_H
#define HPCPKG_INSTALL_REMOVE_H

#include "install/install.h"
#include "install/victims.h"

struct remover {
    struct removal removal;
    bool dry_run; /* it decides in the same way, but takes no lock and changes nothing */
    /* Called before the lock is taken, and then nothing else goes. NULL asks nobody. */
    bool (*confirm)(nodes victims, struct diag *d);

    nodes removed; /* result: each install before those that it needs */
};

/* It warns of a view that loses an install, and of each root of a stack that stays. */
bool remove_installs(struct installer *in, struct remover *r, struct diag *d);

#endif
