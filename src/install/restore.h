/* Puts an install from a binary cache in its prefix. */
#ifndef HPCPKG_INSTALL_RESTORE_H
#define HPCPKG_INSTALL_RESTORE_H

#include "install/install.h"

/* Downloads the archive, and verifies it against the signed index. *binary moves on to a later
 * cache if need be. */
bool restore_fetch(const struct sources *sources, const struct binary **binary, const char **path,
                   struct diag *d);
/* Unpacks and relocates it. *out is the node with the recipe that it was built from, whose checks
 * are the ones that apply. Whatever differs from the build, but for the paths, is a warning.
 * After a failure, *is_unfit says that the archive is good, but cannot be moved here. */
bool restore_files(const struct installer *in, const struct node *node, const struct binary *binary,
                   const char *archive, const struct node **out, bool *is_unfit, struct diag *d);

#endif
