/* A build's log, which is kept with the install and goes to caches and to CI. */
#ifndef HPCPKG_BUILD_LOG_H
#define HPCPKG_BUILD_LOG_H

#include "build/plan.h"
#include "util/proc.h"
#include "util/text.h"

/* The plan's environment as NAME=value lines that are fit to be shown. */
strs log_environment(struct arena *a, const struct plan *plan);
/* As proc_run, with the output appended to `log_fd` as it comes, less the private values. */
bool log_run(struct arena *a, const struct plan *plan, struct proc *p, int log_fd, struct diag *d);

/* The cause of a failure: the first lines of the output that report a real error, or else its last
 * lines. */
strs log_first_errors(struct arena *a, const char *output);

#endif
