/* What an install must not take along to a cache or an image. */
#ifndef HPCPKG_CACHE_REDACT_H
#define HPCPKG_CACHE_REDACT_H

#include "host/host.h"
#include "util/tree.h"

/* Fails if one of its files holds a private value. */
bool redact_check_files(struct arena *a, struct host *host, const struct node *install,
                        struct diag *d);
/* Likewise, and gives the texts to pack in the place of its logs and its copy of its recipe, by
 * path. `recorded` is the install as its record has it. */
bool redact_texts(struct arena *a, struct host *host, const struct node *install,
                  const struct node *recorded, tree_entries files, struct map *out, struct diag *d);

/* What stands in the place of a log starts so. */
#define LOG_WITHHELD "==> the log has stayed where it was written"

#endif
