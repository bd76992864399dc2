/* Installs a graph for an owner, and then gives that owner its next generation. After a failure or
 * a kill the last generation is still in force, and doing it again finishes the work. */
#ifndef HPCPKG_MANAGE_DEPLOY_H
#define HPCPKG_MANAGE_DEPLOY_H

#include "install/install.h"

enum extent {
    DEPLOY_WHOLE,
    DEPLOY_PART, /* the graph is only a part of what the owner wants, so there is no generation */
    DEPLOY_JOB,  /* it is one job of a batch, and all else is up to whoever submitted that */
};

/* For the stack in the host's configuration, or else for the direct requests. It sets the order's
 * `meanwhile`. `whole` has the roots of all the stack's specs, as its lock has them. */
bool deploy(struct installer *in, struct install_order *order, nodes whole, enum extent extent,
            struct diag *d);

/* Gives a named stack the root's short names. */
bool deploy_as_default(struct publisher *pub, const char *name, struct diag *d);

/* These installs, with what they need and what built them, are pending no longer. */
void deploy_release(struct store *store, struct profiles *p, strs hashes);
/* Adds the note that an upgrade which fails has changed nothing for users. It gives false. */
bool deploy_note_nothing_moved(struct diag *d);

#endif
