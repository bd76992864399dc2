/* What an install must not take along to a cache. */
#ifndef HPCPKG_CACHE_REDACT_H
#define HPCPKG_CACHE_REDACT_H

#include "host/host.h"
#include "util/tree.h"

/* Earlier releases wrote private values to an install's log, and logins to its copy of its recipe.
 * This gives the texts to pack in their place, by path, and warns of values in its other files.
 * `recorded` is the install as its record has it. */
struct map redact_texts(struct arena *a, struct host *host, const struct node *install,
                        const struct node *recorded, tree_entries files, struct diag *d);

#endif
