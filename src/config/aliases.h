/* The configuration's specs in the recipes' own spelling. */
#ifndef HPCPKG_CONFIG_ALIASES_H
#define HPCPKG_CONFIG_ALIASES_H

#include "config/config.h"

/* Applies the recipes' aliases to requirements, preferences, externals and the modules' rules. It
 * comes after the last file is merged, since the files say where the recipes are. */
void config_apply_aliases(struct arena *a, struct repos *repos, struct config *config);

#endif
