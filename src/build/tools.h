/* A build's PATH. The user's own only ever says where a tool is: the other programs in that folder,
 * and whatever CMake would find beside it, are no part of the build. */
#ifndef HPCPKG_BUILD_TOOLS_H
#define HPCPKG_BUILD_TOOLS_H

#include "build/plan.h"

/* Fills the plan's `tools` and `compiler_dir`, and returns the folders of its PATH. `deps` are all
 * that the build may run, in the order of search. */
strs tools_plan(struct arena *a, struct plan *plan, nodes deps);
bool tools_have(const struct plan *plan, const char *name);
/* The program of the system's first tool, or NULL unless the node itself depends on that. */
const char *tools_interpreter(struct arena *a, const struct node *node,
                              const struct build_system *system);
/* The node's Python, if a Python package's links to it could be found first; else NULL. It is then
 * among the plan's `tools`. */
const char *tools_hidden_interpreter(struct arena *a, const struct node *node);
/* Where the plan's `tools` get a script each. */
const char *tools_dir(struct arena *a, const struct plan *plan);
bool tools_write(struct arena *a, const struct plan *plan, struct diag *d);
/* The plan's environment as a wrapper gives it to the compiler, which may look for its own parts on
 * PATH. */
strs tools_compiler_env(struct arena *a, const struct plan *plan);

#endif
