/* The one tree that configuration files merge into. Each value keeps the file and line it is from.
 */
#ifndef HPCPKG_CONFIG_MERGE_H
#define HPCPKG_CONFIG_MERGE_H

#include "util/reader.h"

/* `later` over `earlier`, which may be NULL: maps merge by key, and all else is replaced. Both have
 * to be valid configurations. Neither is changed. */
const struct yaml *merge_trees(struct arena *a, const struct yaml *earlier,
                               const struct yaml *later);
/* Only what lies under a dotted path, whose keys may hold dots themselves. */
bool merge_select(struct arena *a, const struct yaml *tree, const char *path,
                  const struct yaml **out, struct diag *d);

#endif
