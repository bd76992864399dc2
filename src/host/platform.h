/* The operating system and processor of this machine. */
#ifndef HPCPKG_HOST_PLATFORM_H
#define HPCPKG_HOST_PLATFORM_H

#include "util/text.h"

/* Such as "debian12" or "rocky9": releases that share binaries share a name. */
const char *platform_os(struct arena *a);
/* The highest generic level (see target_level) that this CPU runs. */
unsigned platform_cpu_level(void);
/* The processors that this process may use, after affinity and any cgroup quota. */
unsigned platform_cpu_count(struct arena *a);

#endif
