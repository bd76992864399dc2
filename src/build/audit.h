/* Proves that every ELF file of an install, plugins too, gets the libraries that were planned. */
#ifndef HPCPKG_BUILD_AUDIT_H
#define HPCPKG_BUILD_AUDIT_H

#include "graph/node.h"

/* `root` is the store's. *files is how many ELF files there were. */
bool audit_install(struct arena *a, const struct node *node, const char *root, size_t *files,
                   struct diag *d);

#endif
