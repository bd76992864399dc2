#include "graph/prefix.h"

#include "graph/target.h"
#include "util/fs.h"
#include "util/tree.h"

bool prefix_is_ours(struct arena *a, const char *prefix)
{
    return fs_exists(path_join(a, prefix, PREFIX_META)) ||
           str_ends(path_dir(a, path_real_or_same(a, prefix)), VIEW_TREES_ENDING);
}

const char *prefix_dead_program(struct arena *a, const char *prefix)
{
    const char *bin = path_join(a, prefix, "bin");
    strs names = {0};
    fs_list(a, bin, &names, &(struct diag){.arena = a});
    EACH (name, names) {
        const char *target = fs_link_target(a, path_join(a, bin, *name));
        if (target && *target == '/' && !path_within(target, prefix) && fs_is_absent(target))
            return str_fmt(a, "bin/%s is a link to %s, which is gone", *name, target);
    }
    return NULL;
}

bool prefix_is_system(const char *prefix)
{
    return str_eq(prefix, "/usr") || str_eq(prefix, "/");
}

static strs lib_names(struct arena *a)
{
    const char *arch = str_eq(target_host_arch(), "ppc64le") ? "powerpc64le" : target_host_arch();
    return STRS(a, "lib", "lib64", str_fmt(a, "lib/%s-linux-gnu", arch));
}

strs prefix_usual_lib_dirs(struct arena *a)
{
    strs names = lib_names(a), dirs = {0};
    for (size_t i = names.n; i-- > 0;)
        strs_extend(a, &dirs,
                    STRS(a, path_join(a, "/", names.at[i]), path_join(a, "/usr", names.at[i])));
    return dirs;
}

static void add_if_dir(struct arena *a, strs *dirs, const char *parent, const char *name)
{
    const char *dir = path_join(a, parent, name);
    if (fs_is_dir(dir))
        PUSH(a, *dirs, dir);
}

static strs existing_lib_dirs(struct arena *a, const char *prefix)
{
    strs names = lib_names(a), dirs = {0};
    /* A system keeps its native libraries in the most specific folder. */
    for (size_t i = 0; i < names.n; i++)
        add_if_dir(a, &dirs, prefix, names.at[prefix_is_system(prefix) ? names.n - 1 - i : i]);
    return dirs;
}

strs prefix_lib_dirs(struct arena *a, const char *prefix)
{
    return prefix_dirs(a, prefix, "lib");
}

/* Each plan asks this of each dependency, however indirect, and so no path is looked at twice. */
strs prefix_dirs(struct arena *a, const char *prefix, const char *names)
{
    strs wanted = str_split(a, names, " "), dirs = {0};
    EACH (name, wanted) {
        const char *in_lib = str_after(*name, "lib/");
        strs parents = in_lib ? existing_lib_dirs(a, prefix) : STRS(a, prefix);
        if (str_eq(*name, "lib"))
            strs_extend(a, &dirs, existing_lib_dirs(a, prefix));
        else
            EACH (parent, parents)
                add_if_dir(a, &dirs, *parent, str_or(in_lib, *name));
    }
    return dirs.n || fs_is_dir(prefix) ? dirs : STRS(a, path_join(a, prefix, wanted.at[0]));
}

strs prefix_glob(struct arena *a, const char *prefix, const char *pattern)
{
    const char *rest = str_after(pattern, "lib/");
    if (!rest)
        return tree_glob(a, prefix, pattern);
    strs dirs = prefix_lib_dirs(a, prefix), found = {0};
    EACH (dir, dirs)
        strs_extend(a, &found, tree_glob(a, *dir, rest));
    return found;
}
