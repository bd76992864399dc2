/* The names of CPU targets, and the generic levels. cpus.h has what each named CPU can run. */
#ifndef HPCPKG_GRAPH_TARGET_H
#define HPCPKG_GRAPH_TARGET_H

#include "util/text.h"

/* A CPU's one name, which is GCC's with `_` for `-`: Spack's zen3 gives znver3. In a range, each
 * end. */
const char *target_name(struct arena *a, const char *text);
/* A name as target_name gives it, and the others that stand for it. */
strs target_spellings(struct arena *a, const char *name);
/* Whether the two name one CPU. What is stored may have any spelling, and so may all below. */
bool target_same(const char *x, const char *y);
/* The architecture of a generic target such as x86_64_v3, or NULL for a name such as zen2. */
const char *target_family(const char *target);
/* 1 to 4 for a generic target, else 0. */
unsigned target_level(const char *target);
bool target_is_baseline(const char *target);
/* Whether `target`, on a machine of architecture `arch`, fits `X`, `X:`, `:Y` or `X:Y`. */
bool target_matches(const char *target, const char *arch, const char *range);
/* As GCC spells it. */
const char *target_cpu(struct arena *a, const char *target);
/* GCC's flag that selects it; NULL for a baseline. */
const char *target_flag(struct arena *a, const char *target, const char *arch);
/* This machine's architecture, which is also its baseline target. */
const char *target_host_arch(void);

#endif
