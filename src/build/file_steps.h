/* The steps that hpcpkg carries out itself: edit, remove, copy, move and mkdir. */
#ifndef HPCPKG_BUILD_FILE_STEPS_H
#define HPCPKG_BUILD_FILE_STEPS_H

#include "build/plan.h"

/* Changes nothing outside the plan's stage and prefix, whatever links the source holds. */
bool file_step_run(struct arena *a, const struct plan *plan, const struct action *action,
                   struct diag *d);

#endif
