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

/* An extension's macro is named after its flag. That of -mlong-double-128 is too, and is none. */
static bool adds_extension(struct arena *a, const struct plan *plan, const char *flag)
{
    strs usual = flags_of_target(plan, LANG_C), with = {0};
    if (!str_starts(flag, "-m") || str_starts(flag, "-mlong-") || strchr(flag, '='))
        return false;
    const char *macro = str_fmt(a, "#define __%s__ 1", str_env_name(a, flag + strlen("-m")));
    strs_extend(a, &with, usual);
    PUSH(a, with, flag);
    return strs_has(cpu_features(a, plan, with), macro) &&
           !strs_has(cpu_features(a, plan, usual), macro);
}

bool cpu_check_flags(struct arena *a, const struct plan *plan, struct diag *d)
{
    strs flags = {0};
    EACH (kind, plan->node->flags)
        strs_extend(a, &flags, flags_of_kind(a, plan->node, kind->name));
    EACH (flag, flags)
        if (adds_extension(a, plan, *flag)) {
            diag_input(d, "%s has the flag %s, for instructions that its target, %s, lacks",
                       node_label(a, plan->node), *flag, plan->node->target);
            return diag_hint(d, "name a `target=` that has them, or `target=native`");
        }
    return true;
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
