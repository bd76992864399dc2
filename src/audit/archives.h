/* Takes the builder and the hour out of static archives, as an `ar` that is not deterministic
 * leaves them in. */
#ifndef HPCPKG_AUDIT_ARCHIVES_H
#define HPCPKG_AUDIT_ARCHIVES_H

#include "util/tree.h"

/* `entries` are those of `prefix`. */
bool archives_mend(const char *prefix, tree_entries entries, struct diag *d);

#endif
