/* CPU targets: their names, the generic levels, and what each named CPU can run. */
#ifndef HPCPKG_GRAPH_TARGET_H
#define HPCPKG_GRAPH_TARGET_H

#include "util/text.h"

/* A CPU's one name, which is GCC's with `_` for `-`: Spack's zen3 gives znver3. In a range, each
 * end. */
const char *target_name(struct arena *a, const char *text);
/* A name as target_name gives it, and the others that stand for it. */
strs target_spellings(struct arena *a, const char *name);
/* Whether the two name one CPU. This and the rest of the target_ functions take any spelling, since
 * what is stored may have any. */
bool target_same(const char *x, const char *y);
/* The architecture of a generic target such as x86_64_v3, or NULL for a name such as zen2. */
const char *target_family(const char *target);
/* 1 to 4 for a generic target, else 0. */
unsigned target_level(const char *target);
bool target_is_baseline(const char *target);
/* Whether `target`, on a machine of architecture `arch`, fits `X`, `X:`, `:Y` or `X:Y`. */
bool target_matches(const char *target, const char *arch, const char *range);
/* The CPU's name as GCC spells it. */
const char *target_cpu(struct arena *a, const char *target);
/* GCC's flag that selects the target; NULL for a baseline. */
const char *target_flag(struct arena *a, const char *target, const char *arch);
/* This machine's architecture, which is also its baseline target. */
const char *target_host_arch(void);

/* The CPUs whose instructions are known, so that a node can be told which targets it runs with no
 * compiler at hand. */

struct cpu {
    const char *name; /* as target_name gives it */
    const char *base; /* the CPU that it adds to, or NULL */
    const char *adds; /* words, as /proc/cpuinfo spells them; a baseline has its own name */
};
typedef VEC(const struct cpu) cpus;

/* Each comes after its base. */
cpus cpus_known(void);
/* NULL for a CPU that is not known. */
const struct cpu *cpu_find(const char *name);
strs cpu_flags(struct arena *a, const struct cpu *cpu);
/* Whether a machine of architecture `arch`, with this text in /proc/cpuinfo, is known not to run
 * it. */
bool cpu_is_lacking(struct arena *a, const char *name, const char *arch, const char *cpuinfo);
/* Of two targets that one CPU runs, the one with the higher rank makes more of it. One that is not
 * known is taken to be newer than all that are. */
unsigned cpu_rank(struct arena *a, const char *name);

#endif
