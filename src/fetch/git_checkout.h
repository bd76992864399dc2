/* A git source's tree, as a plain clone of its commit has it. */
#ifndef HPCPKG_FETCH_GIT_CHECKOUT_H
#define HPCPKG_FETCH_GIT_CHECKOUT_H

#include "graph/node.h"

/* What the commit points to but does not hold gets a warning. */
bool git_check_out(struct arena *a, const char *pack, const struct source *source, const char *dir,
                   struct diag *d);

#endif
