/* What a target's code may use, and whether this machine can run it. */
#ifndef HPCPKG_BUILD_CPU_FEATURES_H
#define HPCPKG_BUILD_CPU_FEATURES_H

#include "build/plan.h"

/* The sorted macros by which the plan's C compiler says what `flags` let it use. Empty if it does
 * not say. */
strs cpu_features(struct arena *a, const struct plan *plan, strs flags);
/* Fails if a flag of the spec, such as -mavx2, adds instructions that the target lacks. The record
 * and the modules would offer such a build to CPUs that cannot run it. */
bool cpu_check_flags(struct arena *a, const struct plan *plan, struct diag *d);
/* Whether `output` tells of a program that met an instruction which this CPU lacks, and the plan's
 * target may have such. `status` is that of the command, as a shell gives it. */
bool cpu_was_too_old(struct arena *a, const struct plan *plan, int status, const char *output);

#endif
