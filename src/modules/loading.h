/* Doing what loading some modules would, with no module system. */
#ifndef HPCPKG_MODULES_LOADING_H
#define HPCPKG_MODULES_LOADING_H

#include "modules/layout.h"

/* The changes that using `installs` together makes, in order. It refuses what a module system
 * would: two versions of a package, or two members of a family. */
bool loading_changes(struct arena *a, const char *root, const struct config *config,
                     struct repos *repos, nodes installs, env_changes *out, struct diag *d);

#endif
