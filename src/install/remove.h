/* Removing installs. What goes is decided under the store's lock, from the records alone, and
 * nothing goes while a record cannot be read. */
#ifndef HPCPKG_INSTALL_REMOVE_H
#define HPCPKG_INSTALL_REMOVE_H

#include "install/install.h"

struct removal {
    nodes named;     /* if there are none, whatever nothing that was asked for needs */
    bool dependents; /* what needs the named ones may go too */
    /* Called before the lock is taken, and then nothing else goes. NULL asks nobody. */
    bool (*confirm)(nodes victims, struct diag *d);
};

/* `removed` has each install before those that it needs. */
bool remove_installs(struct installer *in, struct removal removal, nodes *removed, struct diag *d);

#endif
