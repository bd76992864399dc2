/* Installs a graph for an owner, and then gives that owner its next generation. After a failure or
 * a kill the last generation is still in force, and doing it again finishes the work. */
#ifndef HPCPKG_MANAGE_DEPLOY_H
#define HPCPKG_MANAGE_DEPLOY_H

#include "install/install.h"

/* For the stack in the installer's configuration, or else for the direct requests. `*built` is as
 * for working_trees_install. */
bool deploy(struct installer *in, const struct graph *graph, nodes *built, struct diag *d);
/* Installs what such a graph needs, and makes no generation. */
bool deploy_part(struct installer *in, const struct graph *needs, nodes *built, struct diag *d);

/* Gives a named stack the root's short names. */
bool deploy_as_default(struct installer *in, const char *name, struct diag *d);

/* These installs, with what they need and what built them, are pending no longer. */
void deploy_release(struct store *store, struct profiles *p, strs hashes);
/* Adds the note that an upgrade which fails has changed nothing for users. It gives false. */
bool deploy_note_nothing_moved(struct diag *d);

#endif
