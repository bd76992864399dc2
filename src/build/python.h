/* `system: python`. The work is done by python.py; this gives it to a build, with what it has to
 * know. Neither function does anything for a recipe of another system. */
#ifndef HPCPKG_BUILD_PYTHON_H
#define HPCPKG_BUILD_PYTHON_H

#include "build/plan.h"
#include "graph/apply.h"

/* Adds to the plan's environments, once they are made. */
void python_set_env(struct applier *ap, struct plan *plan);
bool python_write_script(struct arena *a, const struct recipe *recipe, const char *dir,
                         struct diag *d);

#endif
