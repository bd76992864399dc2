/* Runs a recipe's `checks`: the evidence that what was asked for is in the install. */
#ifndef HPCPKG_BUILD_CHECKS_H
#define HPCPKG_BUILD_CHECKS_H

#include "build/plan.h"

enum check_outcome {
    CHECK_HOLDS,
    CHECK_FAILS,
    CHECK_OWED, /* it needs the CPU that the install was built for */
};

/* *output is what a command printed. */
enum check_outcome check_run(struct arena *a, const struct plan *plan, const struct check *check,
                             const char **output, struct diag *d);
/* The problem, and where the check is written. */
const char *check_failure_text(struct arena *a, const struct check *check, const char *problem);
/* Each check and its output go to `log_fd`. Every one is run, and all failures are reported. */
bool checks_run(struct arena *a, const struct plan *plan, int log_fd, struct diag *d);
/* The texts of those that checks_run had to leave owed, in this process or another. */
strs checks_owed(struct arena *a, const struct plan *plan);

#endif
