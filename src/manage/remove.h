/* Removing installs. What goes is decided under the store's lock, from the records alone, and
 * nothing goes while a record cannot be read. */
#ifndef HPCPKG_MANAGE_REMOVE_H
#define HPCPKG_MANAGE_REMOVE_H

#include "manage/victims.h"
#include "modules/publisher.h"

struct remover {
    struct removal removal;
    bool dry_run; /* it decides in the same way, but takes no lock and changes nothing */
    /* Called before the lock is taken, and then nothing else goes. NULL asks nobody. */
    bool (*confirm)(nodes victims, struct diag *d);

    nodes removed; /* result: each install before those that it needs */
};

/* It refuses to break a view, and warns of each root of a stack that stays. */
bool remove_installs(struct publisher *pub, struct remover *r, struct diag *d);

#endif
