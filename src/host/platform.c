#include "host/platform.h"

#include "util/fs.h"

#include <sched.h>
#include <stdlib.h>

static const char *field(struct arena *a, strs lines, const char *key)
{
    EACH (line, lines) {
        const char *value = str_after(*line, key);
        if (value)
            return str_replace_chars(a, str_replace_chars(a, value, "\"'", ""), "-", "_");
    }
    return NULL;
}

const char *platform_os(struct arena *a)
{
    strs lines = str_split(a, str_or(fs_read_or_null(a, "/etc/os-release"), ""), "\n");
    const char *id = str_or(field(a, lines, "ID="), "linux");
    const char *version = str_or(field(a, lines, "VERSION_ID="), "");
    /* Ubuntu's number is a date; elsewhere the part after the dot is a compatible update. */
    size_t length = str_eq(id, "ubuntu") ? strlen(version) : strcspn(version, ".");
    return str_fmt(a, "%s%.*s", id, (int)length, version);
}

unsigned platform_cpu_level(void)
{
#ifdef __x86_64__
#define HAS(feature) __builtin_cpu_supports(feature)
    if (!HAS("popcnt") || !HAS("ssse3") || !HAS("sse4.2"))
        return 1;
    if (!HAS("avx2") || !HAS("bmi") || !HAS("bmi2") || !HAS("fma"))
        return 2;
    if (!HAS("avx512f") || !HAS("avx512bw") || !HAS("avx512cd") || !HAS("avx512dq") ||
        !HAS("avx512vl"))
        return 3;
    return 4;
#else
    return 1;
#endif
}

/* `file` is read in this process's cgroup and each above it. Returns the tightest quota, or 0. */
static unsigned least_quota(struct arena *a, const char *top, const char *own, const char *file)
{
    unsigned least = 0;
    for (const char *dir = own; dir; dir = str_eq(dir, "/") ? NULL : path_dir(a, dir)) {
        char *rest;
        const char *text = fs_read_or_null(a, str_fmt(a, "%s%s/%s", top, dir, file));
        long quota = strtol(str_or(text, ""), &rest, 10);
        /* Version 2 has the period on the same line, and version 1 in a file of its own. */
        const char *apart = fs_read_or_null(a, str_fmt(a, "%s%s/cpu.cfs_period_us", top, dir));
        long period = strtol(str_or(apart, rest), NULL, 10);
        unsigned cpus = quota > 0 && period > 0 ? (unsigned)((quota + period - 1) / period) : 0;
        if (cpus && (!least || cpus < least))
            least = cpus;
    }
    return least;
}

static unsigned cgroup_quota(struct arena *a)
{
    const char *groups = str_or(fs_read_or_null(a, "/proc/self/cgroup"), "");
    const char *old = NULL, *unified = NULL;
    strs lines = str_split(a, groups, "\n");
    EACH (line, lines) {
        const char *path = strstr(*line, ":/");
        if (path && strs_has(str_split(a, *line, ":,"), "cpu"))
            old = path + 1;
        else if (path && str_starts(*line, "0::"))
            unified = path + 1;
    }
    unsigned quota = least_quota(a, "/sys/fs/cgroup/cpu", old, "cpu.cfs_quota_us");
    return quota ? quota : least_quota(a, "/sys/fs/cgroup", unified, "cpu.max");
}

unsigned platform_cpu_count(struct arena *a)
{
    cpu_set_t set;
    unsigned count = sched_getaffinity(0, sizeof set, &set) == 0 ? (unsigned)CPU_COUNT(&set) : 1;
    unsigned quota = cgroup_quota(a);
    return quota && quota < count ? quota : count;
}
