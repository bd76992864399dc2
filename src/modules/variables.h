/* What using an install changes in the environment. */
#ifndef HPCPKG_MODULES_VARIABLES_H
#define HPCPKG_MODULES_VARIABLES_H

#include "modules/layout.h"

/* Appends the changes of the entry itself, and not those of what it needs. */
void variables_add(struct arena *a, struct layout *layout, struct module_entry *entry,
                   env_changes *out);

#endif
