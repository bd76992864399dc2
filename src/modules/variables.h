/* What using an install changes in the environment. */
#ifndef HPCPKG_MODULES_VARIABLES_H
#define HPCPKG_MODULES_VARIABLES_H

#include "modules/layout.h"

/* Appends the changes of the entry itself, and not those of what it needs. Without
 * `openhpc` it gets no NAME_DIR and the like, whatever the settings say. */
void variables_add(struct arena *a, struct layout *layout, struct module_entry *entry, bool openhpc,
                   env_changes *out);
/* Appends only those by which pkg-config and CMake find it. */
void variables_add_library(struct arena *a, struct layout *layout, struct module_entry *entry,
                           env_changes *out);

#endif
