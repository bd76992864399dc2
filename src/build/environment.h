/* The environment of a build. It starts empty: the user's variables never steer a build. */
#ifndef HPCPKG_BUILD_ENVIRONMENT_H
#define HPCPKG_BUILD_ENVIRONMENT_H

#include "build/plan.h"
#include "graph/apply.h"

/* Fills the plan's environments, from the plan's folders and programs. */
void environment_make(struct applier *ap, struct plan *plan);
/* Fills the plan's node and check_env for using installs, as a package that needs them would.
 * The first is the one that $PREFIX and the variants speak of. The plan's host and folders must be
 * set. */
bool environment_for_use(struct arena *a, nodes installs, struct plan *plan, struct diag *d);
/* Makes the folders and wrappers that the environment names. */
bool environment_prepare(struct arena *a, const struct plan *plan, struct diag *d);
/* The dependencies' folders, those that we built first. */
strs environment_include_dirs(struct arena *a, const struct node *node);
strs environment_library_dirs(struct arena *a, const struct node *node);
/* Those that hold Fortran modules, if the package may use any. */
strs environment_module_dirs(struct arena *a, const struct node *node);
/* Where what is built looks for libraries at run time: its own prefix, its dependencies, and
 * its compilers. */
strs environment_rpaths(struct arena *a, const struct plan *plan);
/* The prefixes that build systems should search, those that we built first. */
strs environment_prefixes(struct arena *a, const struct plan *plan);

#endif
