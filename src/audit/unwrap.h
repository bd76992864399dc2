/* Wrappers go with the stage, so an install must name the real compilers in their place. */
#ifndef HPCPKG_AUDIT_UNWRAP_H
#define HPCPKG_AUDIT_UNWRAP_H

#include "build/wrappers.h"
#include "util/tree.h"

/* Mends the files and links below `prefix`. A binary keeps its size: its path gets more slashes. */
bool unwrap_install(struct arena *a, const struct wrappers *w, const char *prefix,
                    tree_entries entries, struct diag *d);

#endif
