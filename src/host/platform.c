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

/* The tightest CPU quota from this process's cgroup (version 2) upward, or 0 for none. */
static unsigned cgroup_quota(struct arena *a)
{
    const char *own = strstr(str_or(fs_read_or_null(a, "/proc/self/cgroup"), ""), "0::/");
    unsigned least = 0;
    if (!own)
        return 0;
    for (const char *dir = str_ndup(a, own + 3, strcspn(own + 3, "\n"));; dir = path_dir(a, dir)) {
        char *rest;
        const char *text = fs_read_or_null(a, str_fmt(a, "/sys/fs/cgroup%s/cpu.max", dir));
        unsigned long quota = strtoul(str_or(text, ""), &rest, 10),
                      period = strtoul(rest, NULL, 10);
        unsigned cpus = quota && period ? (unsigned)((quota + period - 1) / period) : 0;
        if (cpus && (!least || cpus < least))
            least = cpus;
        if (str_eq(dir, "/"))
            return least;
    }
}

unsigned platform_cpu_count(struct arena *a)
{
    cpu_set_t set;
    unsigned count = sched_getaffinity(0, sizeof set, &set) == 0 ? (unsigned)CPU_COUNT(&set) : 1;
    unsigned quota = cgroup_quota(a);
    return quota && quota < count ? quota : count;
}
