/* Runs tasks as Slurm jobs, one for each, and follows them. docs/guides/ci.md has the rules. */
#ifndef HPCPKG_SLURM_SLURM_H
#define HPCPKG_SLURM_SLURM_H

#include "install/tasks.h"

extern const struct task_runner SLURM;

#endif
