/* Keeps a stage's source in step with a developer's working tree, which a build must not change. */
#ifndef HPCPKG_BUILD_WORKING_COPY_H
#define HPCPKG_BUILD_WORKING_COPY_H

#include "build/plan.h"

/* Whether an autotools tree has no `configure`, or one that is older than what it is made from. */
bool working_tree_needs_bootstrap(struct arena *a, const char *dir);
/* Whether the stage has a copy that can be brought up to date, and whose configuration still holds.
 */
bool working_copy_is_usable(struct arena *a, const struct plan *plan, const char *root);
/* Copies what has changed, so that make sees it as new, and removes what has gone. `root` is left
 * out if it lies in the tree. */
bool working_copy_update(struct arena *a, const struct plan *plan, const char *root,
                         struct diag *d);

#endif
