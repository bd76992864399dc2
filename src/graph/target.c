#include "graph/target.h"

#include <stdio.h>
#include <sys/utsname.h>

static const struct generic {
    const char *name, *family;
    unsigned level;
} GENERIC[] = {
    {"x86_64", "x86_64", 1},    {"x86_64_v2", "x86_64", 2}, {"x86_64_v3", "x86_64", 3},
    {"x86_64_v4", "x86_64", 4}, {"aarch64", "aarch64", 1},  {"ppc64le", "ppc64le", 1},
    {"riscv64", "riscv64", 1},  {"s390x", "s390x", 1},
};

/* Spack's names, where they are not GCC's. */
static const char *const ALIASES[][2] = {
    {"k10", "amdfam10"},
    {"bulldozer", "bdver1"},
    {"piledriver", "bdver2"},
    {"steamroller", "bdver3"},
    {"excavator", "bdver4"},
    {"zen", "znver1"},
    {"mic_knl", "knl"},
    {"icelake", "icelake_server"},
    {"thunderx2", "thunderx2t99"},
    {"graviton", "cortex_a72"},
    {"graviton2", "neoverse_n1"},
    {"graviton3", "neoverse_v1"},
    {"m1", "apple_m1"},
    {"m2", "apple_m2"},
    {"u74mc", "sifive_u74"},
    {"power8le", "power8"},
    {"power9le", "power9"},
    {"power10le", "power10"},
};

struct name {
    char text[80];
};

/* One that is too long for any CPU is cut short. */
static struct name name_of(const char *text, size_t length)
{
    struct name given, name;
    snprintf(given.text, sizeof given.text, "%.*s", (int)length, text);
    for (char *dash = given.text; (dash = strchr(dash, '-'));)
        *dash = '_';
    name = given;
    const char *generation = str_after(given.text, "zen");
    if (generation)
        snprintf(name.text, sizeof name.text, "znver%.70s", generation);
    /* Spack's armv8.2a and armv9.0a are GCC's armv8.2-a and armv9-a. */
    if (str_starts(given.text, "armv") && str_ends(given.text, "a") && !strchr(given.text, '_'))
        snprintf(name.text, sizeof name.text, "%.*s_a",
                 (int)strnlen(given.text, 70) - (str_ends(given.text, ".0a") ? 3 : 1), given.text);
    for (size_t i = 0; i < COUNT(ALIASES); i++)
        if (str_eq(given.text, ALIASES[i][0]))
            snprintf(name.text, sizeof name.text, "%s", ALIASES[i][1]);
    return name;
}

const char *target_name(struct arena *a, const char *text)
{
    size_t length = strcspn(text, ":");
    struct name first = name_of(text, length);
    return text[length] ? str_fmt(a, "%s:%s", first.text, target_name(a, text + length + 1))
                        : str_dup(a, first.text);
}

strs target_spellings(struct arena *a, const char *name)
{
    strs names = STRS(a, name);
    if (str_starts(name, "znver"))
        PUSH(a, names, str_fmt(a, "zen%s", str_after(name, "znver")));
    if (str_starts(name, "armv") && str_ends(name, "_a"))
        PUSH(a, names,
             str_fmt(a, "%.*s%sa", (int)strlen(name) - 2, name, strchr(name, '.') ? "" : ".0"));
    for (size_t i = 0; i < COUNT(ALIASES); i++)
        if (str_eq(ALIASES[i][1], name))
            PUSH(a, names, ALIASES[i][0]);
    return names;
}

bool target_same(const char *x, const char *y)
{
    if (str_eq(x, y))
        return true;
    struct name first = name_of(x, strlen(x)), second = name_of(y, strlen(y));
    return str_eq(first.text, second.text);
}

static const struct generic *find(const char *target)
{
    for (size_t i = 0; i < COUNT(GENERIC); i++)
        if (str_eq(GENERIC[i].name, target))
            return &GENERIC[i];
    if (!strchr(target, '-'))
        return NULL;
    struct name name = name_of(target, strlen(target));
    return find(name.text);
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
    const struct generic *generic = find(target);
    return generic ? generic->family : NULL;
}

unsigned target_level(const char *target)
{
    const struct generic *generic = find(target);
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
        return target_same(target, range);
    struct name from = name_of(range, (size_t)(colon - range));
    const struct generic *low = find(from.text), *high = find(colon + 1);
    /* Of a named CPU, only its architecture is known. */
    unsigned level = target_level(target);
    bool above = low ? str_eq(low->family, family) && (level ? level : 1) >= low->level
                     : !*from.text || target_same(target, from.text);
    bool below = high ? str_eq(high->family, family) && level && level <= high->level
                      : !colon[1] || target_same(target, colon + 1);
    return above && below;
}

const char *target_cpu(struct arena *a, const char *target)
{
    return str_replace_chars(a, target_name(a, target), "_", "-");
}

const char *target_flag(struct arena *a, const char *target, const char *arch)
{
    if (target_is_baseline(target))
        return NULL;
    return str_fmt(a, "%s=%s",
                   str_eq(arch, "x86_64") || str_starts(target, "armv") ? "-march" : "-mcpu",
                   target_cpu(a, target));
}
