#include "graph/target.h"

#include <sys/utsname.h>

static const struct generic {
    const char *name, *family;
    unsigned level;
} GENERIC[] = {
    {"x86_64", "x86_64", 1},    {"x86_64_v2", "x86_64", 2}, {"x86_64_v3", "x86_64", 3},
    {"x86_64_v4", "x86_64", 4}, {"aarch64", "aarch64", 1},  {"ppc64le", "ppc64le", 1},
    {"riscv64", "riscv64", 1},  {"s390x", "s390x", 1},
};

static const struct generic *find(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT(GENERIC); i++)
        if (strncmp(GENERIC[i].name, name, length) == 0 && !GENERIC[i].name[length])
            return &GENERIC[i];
    return NULL;
}

const char *target_host_arch(void)
{
    static struct utsname system;
    if (!*system.machine)
        uname(&system);
    return system.machine;
}

const char *target_family(const char *target)
{
    const struct generic *generic = find(target, strlen(target));
    return generic ? generic->family : NULL;
}

unsigned target_level(const char *target)
{
    const struct generic *generic = find(target, strlen(target));
    return generic ? generic->level : 0;
}

bool target_is_baseline(const char *target)
{
    return target_level(target) == 1 || str_eq(target, target_host_arch());
}

bool target_matches(const char *target, const char *arch, const char *range)
{
    const char *colon = strchr(range, ':'), *family = str_or(target_family(target), arch);
    if (!colon)
        return str_eq(target, range);
    size_t length = (size_t)(colon - range);
    const struct generic *low = find(range, length), *high = find(colon + 1, strlen(colon + 1));
    /* Of a named CPU, only its architecture is known. */
    unsigned level = target_level(target);
    bool above = low ? str_eq(low->family, family) && (level ? level : 1) >= low->level
                     : !length || (strncmp(target, range, length) == 0 && !target[length]);
    bool below = high ? str_eq(high->family, family) && level && level <= high->level
                      : !colon[1] || str_eq(target, colon + 1);
    return above && below;
}

const char *target_flag(struct arena *a, const char *target, const char *arch)
{
    if (target_is_baseline(target))
        return NULL;
    const char *name = str_replace_chars(a, target, "_", "-");
    /* Spack's zen2 is the compilers' znver2. */
    const char *generation = str_after(target, "zen");
    if (generation)
        name = str_fmt(a, "znver%s", *generation ? generation : "1");
    return str_fmt(a, "%s=%s", str_eq(arch, "x86_64") ? "-march" : "-mcpu", name);
}
