#include "util/mounts.h"

#include "util/fs.h"

#include <mntent.h>

mounts mounts_list(struct arena *a)
{
    mounts list = {0};
    FILE *file = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *m; file && (m = getmntent(file));)
        PUSH(a, list, {str_dup(a, m->mnt_dir), str_dup(a, m->mnt_type), str_dup(a, m->mnt_opts)});
    if (file)
        endmntent(file);
    return list;
}

struct mount mount_of(struct arena *a, const char *path)
{
    struct mount found = {"", "unknown", ""};
    mounts list = mounts_list(a);
    const char *real;
    while (!(real = path_real(a, path)))
        path = path_dir(a, path);
    EACH (mount, list)
        if (path_within(real, mount->dir) && strlen(mount->dir) >= strlen(found.dir))
            found = *mount;
    return found;
}

const char *mount_lock_problem(struct arena *a, struct mount mount)
{
    strs set = str_split(a, mount.options, ",");
    if (str_eq(mount.type, "lustre") && !strs_has(set, "flock"))
        return strs_has(set, "localflock") ? "its locks cover only one node"
                                           : "it is mounted without locks";
    if (str_starts(mount.type, "nfs") &&
        (strs_has(set, "nolock") || strs_has(set, "local_lock=all") ||
         strs_has(set, "local_lock=flock") || strs_has(set, "local_lock=posix")))
        return "its locks cover only one node";
    return NULL;
}
