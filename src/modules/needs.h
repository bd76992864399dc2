/* Which dependencies have to be in the environment with an install. */
#ifndef HPCPKG_MODULES_NEEDS_H
#define HPCPKG_MODULES_NEEDS_H

#include "modules/layout.h"

/* Whether the dependency at the end of the edge has to. */
bool needs_edge(struct layout *layout, const struct edge *edge);
/* The nearest that have to. */
module_entries needs_nearest(struct layout *layout, struct module_entry *entry);
/* Whether they, with those that they need, are too many to be loaded one by one. */
bool needs_are_many(struct arena *a, struct layout *layout, struct module_entry *entry);

#endif
