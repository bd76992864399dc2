/* Runs a recipe's `checks`: the evidence that what was asked for is in the install. */
#ifndef HPCPKG_AUDIT_CHECKS_H
#define HPCPKG_AUDIT_CHECKS_H

#include "build/plan.h"

enum check_outcome {
    CHECK_HOLDS,
    CHECK_FAILS,
    CHECK_OWED, /* it cannot run here, for its own reason or for lack of the install's CPU */
};

/* Puts the recipe's files for checks and tests in the folder in which they run. */
bool checks_copy_files(struct arena *a, const struct recipe *recipe, const struct plan *plan,
                       struct diag *d);
/* *output is what a command printed. `d` says why it failed or is owed. */
enum check_outcome check_run(struct arena *a, const struct plan *plan, const struct check *check,
                             const char **output, struct diag *d);
/* The problem, and where the check is written. */
const char *check_failure_text(struct arena *a, const struct check *check, const char *problem);
/* Each check and its output go to `log_fd`. Every one is run, and all failures are reported. */
bool checks_run(struct arena *a, const struct plan *plan, int log_fd, struct diag *d);
/* The texts of those that checks_run had to leave owed, in this process or another. *why gets the
 * first one's reason. */
strs checks_owed(struct arena *a, const struct plan *plan, const char **why);

#endif
