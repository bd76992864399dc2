/* The `env` that modules give for an external or a compiler of the host's. */
#ifndef HPCPKG_MODULES_HOST_ENV_H
#define HPCPKG_MODULES_HOST_ENV_H

#include "modules/layout.h"

/* As it is declared or found now, else as it was. */
env_changes host_env_of(struct layout *layout, const struct module_entry *entry);
/* Removes what is kept of any that none of `installs` has a use for. */
void host_env_prune(const struct layout *layout, nodes installs);

#endif
