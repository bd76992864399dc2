/* Proves that every ELF file of an install, plugins too, gets the libraries that were planned, and
 * finds in them the symbols and symbol versions that it needs. */
#ifndef HPCPKG_AUDIT_AUDIT_H
#define HPCPKG_AUDIT_AUDIT_H

#include "graph/node.h"

/* `root` is the store's. *files is how many ELF files there were. Each fault is a note in `d`. */
bool audit_install(const struct node *node, const char *root, size_t *files, struct diag *d);
/* The same after a build in `stage`, which need not be under the root. */
bool audit_build(const struct node *node, const char *root, const char *stage, size_t *files,
                 struct diag *d);

#endif
