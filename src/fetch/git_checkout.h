/* A git source's tree, as a plain clone of its commit has it, and its submodules as sources of
 * their own, each of which the commit pins. */
#ifndef HPCPKG_FETCH_GIT_CHECKOUT_H
#define HPCPKG_FETCH_GIT_CHECKOUT_H

#include "graph/node.h"

/* The submodules that the source asks for are left empty, and appended to `wanted`. Whatever else
 * the commit points to but does not hold gets a warning. */
bool git_check_out(struct arena *a, const char *pack, const struct source *source, const char *dir,
                   source_list *wanted, struct diag *d);
/* Only appends the submodules. */
bool git_list_submodules(struct arena *a, const char *pack, const struct source *source,
                         source_list *wanted, struct diag *d);

#endif
