#include "build/cpu_features.h"

#include "build/flags.h"
#include "build/tools.h"
#include "graph/toolchain.h"
#include "host/compilers.h"
#include "util/proc.h"

/* As a shell, gfortran's runtime, make, the loader and Intel's runtime put it. */
static const char *const SIGNS[] = {"Illegal instruction", "SIGILL", "Error 132",
                                    "CPU ISA level is lower than required",
                                    "the operating system and the processor support"};

strs cpu_features(struct arena *a, const struct plan *plan, strs flags)
{
    strs env = tools_compiler_env(a, plan);
    struct proc ask = {.argv = STRS(a, toolchain_program(a, plan->node->toolchain, LANG_C)),
                       .env = &env,
                       .timeout = 120};
    strs names = {0};
    if (!ask.argv.n)
        return names;
    strs_extend(a, &ask.argv, flags);
    strs_extend(a, &ask.argv, STRS(a, "-dM", "-E", "-x", "c", "/dev/null"));
    if (!proc_run(a, &ask, &(struct diag){.arena = a}))
        return names;
    /* Those all in lower case name a CPU, and not what it can do. */
    strs lines = str_split(a, ask.output, "\n");
    EACH (line, lines)
        if (str_starts(*line, "#define __") && str_ends(*line, " 1") &&
            strpbrk(*line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
            PUSH(a, names, *line);
    strs_sort(names);
    return names;
}

/* Of a CPU that goes by a name, only a compiler knows. Without one, it may lack anything. */
static bool may_lack_target(struct arena *a, const struct plan *plan)
{
    const struct node *node = plan->node;
    if (host_runs_target(plan->host, node->target))
        return false;
    strs native = host_target_flags(plan->host, node->toolchain.compiler, LANG_C, "native");
    strs needed = cpu_features(a, plan, flags_of_target(plan, LANG_C));
    strs here = cpu_features(a, plan, native);
    EACH (feature, needed)
        if (!strs_has(here, *feature))
            return true;
    return !needed.n;
}

bool cpu_was_too_old(struct arena *a, const struct plan *plan, int status, const char *output)
{
    bool met = status == 128 + SIGILL;
    for (size_t i = 0; i < COUNT(SIGNS); i++)
        met = met || strstr(output, SIGNS[i]);
    return met && may_lack_target(a, plan);
}
