/* What the configuration that stacks keep means for modules: the settings of the root's own, the
 * recipes that they are written from, and the tree that each named stack has to itself. */
#ifndef HPCPKG_MODULES_STACKS_H
#define HPCPKG_MODULES_STACKS_H

#include "host/host.h"
#include "modules/files.h"

/* The configuration's, with the `modules` of each stack that shares the root's short names. A
 * stack file in the configuration counts as it is only until the root has a generation of it. */
const struct module_settings *stack_modules_settings(struct arena *a, const struct host *host,
                                                     const struct profiles *p);
/* For a layout's `repos_by_hash`: what a stack reaches has the recipes of that stack. */
struct map stack_modules_repos(struct store *store, const struct host *host);

/* Writes a named stack's tree, less the installs that are `leaving`. See module_update for `names`.
 */
bool stack_modules_update(struct store *store, struct host *host, const struct profile *stack,
                          const struct map *leaving, new_files *names, struct diag *d);
/* Removes the trees of the stacks that have been retired. */
bool stack_modules_remove_retired(struct store *store, struct diag *d);

#endif
