/* Ways to build faster that are no part of a hash. docs/reference/builds.md describes each. */
#ifndef HPCPKG_BUILD_SHORTCUTS_H
#define HPCPKG_BUILD_SHORTCUTS_H

#include "build/plan.h"

/* Sets which the plan takes, and adds the programs that they need. */
void shortcuts_choose(struct arena *a, const struct plan_options *options, struct plan *plan);
/* Adds what they need in the environment of a phase. */
void shortcuts_in_env(struct arena *a, const struct plan *plan, const char *phase, strs *env);
/* The steps before configure, in the source folder, and those after it, in the build folder. */
steps shortcuts_before_configure(struct arena *a, const struct plan *plan);
steps shortcuts_after_configure(struct arena *a, const struct plan *plan);
/* Whether this output of a configure script shows that it has misread something without bash. */
bool shortcuts_needed_bash(struct arena *a, const struct plan *plan, const char *output);
/* Before a build is taken up. If a header was edited since its log last was written, and make
 * cannot know what that bears on, this removes the objects and returns the header. */
const char *shortcuts_forget_objects(struct arena *a, const struct plan *plan);

struct cache_use {
    size_t hits, compilations;
};
struct cache_use shortcuts_cache_use(struct arena *a, const struct plan *plan);

#endif
