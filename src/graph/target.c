#include "graph/target.h"

#include <limits.h>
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

/* GCC's name for a target, with `_` for `-`. A text that is too long for any CPU is cut short. */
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

static const struct generic *find_generic(const char *target)
{
    for (size_t i = 0; i < COUNT(GENERIC); i++)
        if (str_eq(GENERIC[i].name, target))
            return &GENERIC[i];
    if (!strchr(target, '-'))
        return NULL;
    struct name name = name_of(target, strlen(target));
    return find_generic(name.text);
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
    const struct generic *generic = find_generic(target);
    return generic ? generic->family : NULL;
}

unsigned target_level(const char *target)
{
    const struct generic *generic = find_generic(target);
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
    const struct generic *low = find_generic(from.text), *high = find_generic(colon + 1);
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

#define AVX512 "avx512f avx512bw avx512cd avx512dq avx512vl"
#define AVX512_LATER "avx512_bitalg avx512_vbmi2 avx512_vnni avx512_vpopcntdq gfni"

/* What a compiler may use for each. Left out is what only systems software calls for, and what
 * firmware, hypervisors or kernels often hide: SGX, TSX, AMX, protection keys and the like. So are
 * `rdrand` and `rdseed`, which Linux hides on AMD CPUs whose random numbers it distrusts. */
static const struct cpu CPUS[] = {
    {"x86_64", NULL, "x86_64"},
    {"nocona", "x86_64", "pni cx16"},
    {"core2", "nocona", "ssse3 lahf_lm"},
    {"x86_64_v2", "core2", "sse4_1 sse4_2 popcnt"},
    {"x86_64_v3", "x86_64_v2", "avx avx2 bmi1 bmi2 f16c fma abm movbe xsave"},
    {"x86_64_v4", "x86_64_v3", AVX512},

    {"nehalem", "x86_64_v2", ""},
    {"corei7", "nehalem", ""},
    {"westmere", "nehalem", "pclmulqdq"},
    {"sandybridge", "westmere", "avx xsave"},
    {"corei7_avx", "sandybridge", ""},
    {"ivybridge", "sandybridge", "f16c"},
    {"core_avx_i", "ivybridge", ""},
    {"haswell", "x86_64_v3", "pclmulqdq"},
    {"core_avx2", "haswell", ""},
    {"broadwell", "haswell", "adx"},
    {"skylake", "broadwell", "aes clflushopt"},
    {"skylake_avx512", "skylake", AVX512 " clwb"},
    {"cascadelake", "skylake_avx512", "avx512_vnni"},
    {"cooperlake", "cascadelake", "avx512_bf16"},
    {"cannonlake", "skylake", AVX512 " avx512ifma avx512vbmi sha_ni"},
    {"icelake_client", "cannonlake", AVX512_LATER " vaes vpclmulqdq rdpid"},
    {"rocketlake", "icelake_client", ""},
    {"icelake_server", "icelake_client", "clwb"},
    {"tigerlake", "icelake_server", "avx512_vp2intersect movdiri movdir64b"},
    {"sapphirerapids", "icelake_server", "avx512_bf16 avx512_fp16 avx_vnni movdiri movdir64b"},
    {"emeraldrapids", "sapphirerapids", ""},
    {"graniterapids", "sapphirerapids", ""},
    {"alderlake", "skylake", "avx_vnni clwb gfni movdiri movdir64b rdpid sha_ni vaes vpclmulqdq"},
    {"raptorlake", "alderlake", ""},
    {"meteorlake", "alderlake", ""},
    {"knl", "broadwell", "avx512f avx512cd avx512er avx512pf"},
    {"knm", "knl", "avx512_4fmaps avx512_4vnniw avx512_vpopcntdq"},
    {"bonnell", "core2", "movbe"},
    {"silvermont", "westmere", "movbe"},
    {"goldmont", "silvermont", "aes clflushopt sha_ni xsave"},
    {"goldmont_plus", "goldmont", "rdpid"},
    {"tremont", "goldmont_plus", "clwb gfni movdiri movdir64b"},

    {"amdfam10", "nocona", "abm lahf_lm popcnt sse4a"},
    {"barcelona", "amdfam10", ""},
    {"btver1", "amdfam10", "ssse3 xsave"},
    {"btver2", "btver1", "aes avx bmi1 f16c movbe pclmulqdq sse4_1 sse4_2"},
    {"bdver1", "btver1", "aes avx fma4 pclmulqdq sse4_1 sse4_2 xop"},
    {"bdver2", "bdver1", "bmi1 f16c fma tbm"},
    {"bdver3", "bdver2", ""},
    {"bdver4", "bdver3", "avx2 bmi2 movbe"},
    {"znver1", "skylake", "sha_ni sse4a"},
    {"znver2", "znver1", "clwb rdpid"},
    {"znver3", "znver2", "vaes vpclmulqdq"},
    {"znver4", "znver3", AVX512 " " AVX512_LATER " avx512ifma avx512vbmi avx512_bf16"},
    {"znver5", "znver4", "avx_vnni avx512_vp2intersect movdiri movdir64b"},

    {"aarch64", NULL, "aarch64"},
    {"armv8_a", "aarch64", ""},
    {"cortex_a72", "aarch64", "crc32"},
    {"armv8.1_a", "cortex_a72", "atomics asimdrdm"},
    {"armv8.2_a", "armv8.1_a", ""},
    {"armv8.3_a", "armv8.2_a", "fcma jscvt lrcpc"},
    {"armv8.4_a", "armv8.3_a", "asimddp ilrcpc"},
    {"armv8.5_a", "armv8.4_a", "frint"},
    {"armv8.6_a", "armv8.5_a", "bf16 i8mm"},
    {"armv9_a", "armv8.5_a", "asimdhp sve sve2"},
    {"thunderx2t99", "armv8.1_a", "aes sha2"},
    {"a64fx", "armv8.2_a", "asimdhp sve"},
    {"neoverse_n1", "armv8.2_a", "asimddp asimdhp lrcpc"},
    {"neoverse_v1", "armv8.4_a", "asimdhp bf16 i8mm sve"},
    {"neoverse_n2", "armv9_a", "bf16 i8mm svebitperm"},
    {"neoverse_v2", "neoverse_n2", ""},

    {"ppc64le", NULL, "ppc64le"},
    {"power8", "ppc64le", ""},
    {"power9", "power8", "power9"},
    {"power10", "power9", "power10"},

    {"riscv64", NULL, "riscv64"},
    {"s390x", NULL, "s390x"},
};

cpus cpus_known(void)
{
    return (cpus){.at = CPUS, .n = COUNT(CPUS)};
}

const struct cpu *cpu_find(const char *name)
{
    for (size_t i = 0; i < COUNT(CPUS); i++)
        if (str_eq(CPUS[i].name, name))
            return &CPUS[i];
    return NULL;
}

strs cpu_flags(struct arena *a, const struct cpu *cpu)
{
    strs features = cpu->base ? cpu_flags(a, cpu_find(cpu->base)) : (strs){0};
    strs_extend(a, &features, str_split(a, cpu->adds, " "));
    return features;
}

bool cpu_is_lacking(struct arena *a, const char *name, const char *arch, const char *cpuinfo)
{
    const struct cpu *cpu = cpu_find(name);
    if (!cpu)
        return false;
    strs needed = cpu_flags(a, cpu), lines = str_split(a, cpuinfo, "\n");
    if (!str_eq(needed.at[0], arch))
        return true;
    EACH (line, lines) {
        if (!str_starts(*line, "flags") && !str_starts(*line, "Features"))
            continue;
        strs offered = str_split(a, *line, " ");
        for (size_t i = 1; i < needed.n; i++)
            if (!strs_has(offered, needed.at[i]))
                return true;
        break;
    }
    return false;
}

/* The width of a CPU's vectors counts first, then the number of its features, then not being a
 * generic level. */
unsigned cpu_rank(struct arena *a, const char *name)
{
    const struct cpu *cpu = cpu_find(name);
    if (!cpu)
        return UINT_MAX;
    strs features = cpu_flags(a, cpu);
    return (strs_has(features, "avx512f") ? 1000 : 0) + 2 * (unsigned)features.n +
           !target_level(cpu->name);
}
