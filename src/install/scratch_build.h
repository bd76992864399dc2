/* Builds that install nothing: one that stops after a phase, and one that is compared with an
 * install. Each takes the store's lock. */
#ifndef HPCPKG_INSTALL_SCRATCH_BUILD_H
#define HPCPKG_INSTALL_SCRATCH_BUILD_H

#include "install/install.h"

/* Runs the build as far as the phase `until`. What it needs has to be installed. */
bool scratch_build_until(struct installer *in, const struct node *node, const char *until,
                         const char **build_dir, struct diag *d);
/* Builds an install again, for its own prefix and yet elsewhere. *differences gets a line for each
 * file that is not the same; if there are any, the new files are kept in *copy. */
bool scratch_build_compare(struct installer *in, const struct node *install, strs *differences,
                           const char **copy, struct diag *d);

#endif
