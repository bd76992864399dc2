/* Runs a recipe's `checks`: the evidence that what was asked for is in the install. */
#ifndef HPCPKG_BUILD_CHECKS_H
#define HPCPKG_BUILD_CHECKS_H

#include "build/plan.h"

/* Each check and its output go to `log_fd`. Every one is run, and all failures are reported. */
bool checks_run(struct arena *a, const struct plan *plan, int log_fd, struct diag *d);

#endif
