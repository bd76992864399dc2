/* Runs tasks as Slurm jobs, one for each, and follows them. docs/ci.md has the rules. */
#ifndef HPCPKG_INSTALL_SLURM_H
#define HPCPKG_INSTALL_SLURM_H

#include "install/tasks.h"

#include <signal.h>

/* Whether Slurm's commands are there. */
bool slurm_check(struct arena *a, struct diag *d);
/* Runs the tasks that still wait. `signals` are blocked, and any of them cancels the jobs. A job
 * that fails is its task's failure: this fails only if Slurm cannot be used. */
bool slurm_run(struct tasks *ts, const sigset_t *signals, struct diag *d);

#endif
