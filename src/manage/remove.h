/* Removing installs. What goes is decided under the store's lock, from the records alone, and
 * nothing goes while a record cannot be read. */
#ifndef HPCPKG_MANAGE_REMOVE_H
#define HPCPKG_MANAGE_REMOVE_H

#include "modules/publish.h"
#include "profile/profiles.h"
#include "store/store.h"

enum removal_kind {
    REMOVE_NAMED,
    REMOVE_STACK,    /* its installs, but for what anything else wants or needs */
    REMOVE_UNWANTED, /* whatever nothing that is wanted needs */
};

struct removal {
    enum removal_kind kind;
    nodes named; /* for a stack, roots that it has besides those on file */
    struct owner stack;
    bool dependents; /* what needs the named ones may go too */
    bool replaced;   /* what was replaced, or dropped from a stack, is unwanted too */
};

struct remover {
    struct removal removal;
    bool dry_run; /* it decides in the same way, but takes no lock and changes nothing */
    /* Called before the lock is taken, and then nothing else goes. NULL asks nobody. */
    bool (*confirm)(nodes victims, struct diag *d);

    nodes removed; /* result: each install before those that it needs */
};

/* Refuses to break a view, and warns of each root of a stack that stays. */
bool remove_installs(struct publisher *pub, struct remover *r, struct diag *d);

#endif
