/* The CPUs whose instructions are known, so that a node can be told which targets it runs with no
 * compiler at hand. */
#ifndef HPCPKG_GRAPH_CPUS_H
#define HPCPKG_GRAPH_CPUS_H

#include "util/text.h"

struct cpu {
    const char *name; /* as target_name gives it */
    const char *base; /* the CPU that it adds to, or NULL */
    const char *adds; /* words, as /proc/cpuinfo spells them; a baseline has its own name */
};
typedef VEC(const struct cpu) cpus;

/* Each comes after its base. */
cpus cpus_known(void);
/* NULL if it is not known. */
const struct cpu *cpu_find(const char *name);
strs cpu_flags(struct arena *a, const struct cpu *cpu);
/* Whether a machine of architecture `arch`, with this text in /proc/cpuinfo, is known not to run
 * it. */
bool cpu_is_lacking(struct arena *a, const char *name, const char *arch, const char *cpuinfo);
/* Of two targets that one CPU runs, the one with the higher rank makes more of it. One that is not
 * known is taken to be newer than all that are. */
unsigned cpu_rank(struct arena *a, const char *name);

#endif
