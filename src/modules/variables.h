/* What using an install changes in the environment. */
#ifndef HPCPKG_MODULES_VARIABLES_H
#define HPCPKG_MODULES_VARIABLES_H

#include "modules/layout.h"

/* Once this is set, `man` looks at the system's own pages only if it has an empty item. */
#define MANPATH "MANPATH"

/* Appends the changes of the entry itself, and not those of what it needs. */
void variables_add(struct arena *a, struct layout *layout, struct module_entry *entry,
                   env_changes *out);
/* A variable's value after a change, where NULL stands for one that is not set. An item that a list
 * holds already is moved, and not repeated. */
const char *variable_after(struct arena *a, const char *old, const struct env_change *change);
/* Changes a list of NAME=value lines as a module system would. */
void variables_apply(struct arena *a, strs *env, env_changes changes);

#endif
