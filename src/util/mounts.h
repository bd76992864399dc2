/* The file systems that this process sees. */
#ifndef HPCPKG_UTIL_MOUNTS_H
#define HPCPKG_UTIL_MOUNTS_H

#include "util/text.h"

struct mount {
    const char *dir, *type, *options;
};
typedef VEC(struct mount) mounts;

mounts mounts_list(struct arena *a);
/* The one that holds `path`, or that would if it existed. */
struct mount mount_of(struct arena *a, const char *path);
/* Why a lock there would not keep out another node, or NULL. The call itself may well succeed. */
const char *mount_lock_problem(struct arena *a, struct mount mount);

#endif
