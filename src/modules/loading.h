/* Doing what loading some modules would, with no module system. */
#ifndef HPCPKG_MODULES_LOADING_H
#define HPCPKG_MODULES_LOADING_H

#include "host/host.h"
#include "modules/module.h"

/* What using `installs` together does. It refuses what a module system would: two versions of a
 * package, or two members of a family. */
bool loading_here(struct store *store, const struct host *host, nodes installs,
                  struct module_effects *out, struct diag *d);
/* Likewise for use elsewhere, and so without what the site adds. */
bool loading_changes(struct arena *a, const char *root, const struct config *config,
                     struct repos *repos, nodes installs, env_changes *out, struct diag *d);

#endif
