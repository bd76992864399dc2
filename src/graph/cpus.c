#include "graph/cpus.h"

#include "graph/target.h"

#include <limits.h>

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

/* The width of its vectors counts first, then the number of its features, then having a name. */
unsigned cpu_rank(struct arena *a, const char *name)
{
    const struct cpu *cpu = cpu_find(name);
    if (!cpu)
        return UINT_MAX;
    strs features = cpu_flags(a, cpu);
    return (strs_has(features, "avx512f") ? 1000 : 0) + 2 * (unsigned)features.n +
           !target_level(cpu->name);
}
