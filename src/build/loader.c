#include "build/loader.h"

#include "util/fs.h"
#include "util/tree.h"

static void read_conf(struct arena *a, const char *path, unsigned depth, strs *dirs)
{
    enum { DEEPEST = 8 };
    strs lines = str_split(a, str_or(fs_read_or_null(a, path), ""), "\n");
    EACH (line, lines) {
        strs words = str_split(a, str_ndup(a, *line, strcspn(*line, "#")), " \t");
        if (words.n == 2 && str_eq(words.at[0], "include") && depth < DEEPEST) {
            strs included = tree_glob(a, path_dir(a, path), words.at[1]);
            EACH (file, included)
                read_conf(a, *file, depth + 1, dirs);
        } else if (words.n && *words.at[0] == '/') {
            strs_add_once(a, dirs, words.at[0]);
        }
    }
}

strs loader_own_dirs(struct arena *a, const char *file, const struct elf_info *info)
{
    strs dirs = str_split(a, str_or(info->runpath, str_or(info->rpath, "")), ":");
    EACH (dir, dirs) {
        const char *rest = str_or(str_after(*dir, "$ORIGIN"), str_after(*dir, "${ORIGIN}"));
        if (rest)
            *dir = str_fmt(a, "%s%s", path_dir(a, file), rest);
    }
    return dirs;
}

static bool fits(struct loader *l, const char *path, unsigned machine)
{
    struct elf_info *info = map_get(&l->machines, path);
    if (!info) {
        info = NEW(l->arena, struct elf_info);
        elf_read(l->arena, path, info);
        map_put(l->arena, &l->machines, path, info);
    }
    return info->machine == machine;
}

static const char *find_in(struct loader *l, strs dirs, unsigned machine, const char *library)
{
    EACH (dir, dirs) {
        const char *path = path_join(l->arena, *dir, library);
        if (*path == '/' && fits(l, path, machine))
            return path;
    }
    return NULL;
}

const char *loader_find(struct loader *l, strs own_dirs, unsigned machine, const char *library)
{
    if (strchr(library, '/'))
        return *library == '/' && fits(l, library, machine) ? library : NULL;
    if (!l->system_dirs.n) {
        read_conf(l->arena, "/etc/ld.so.conf", 0, &l->system_dirs);
        strs_extend(l->arena, &l->system_dirs,
                    STRS(l->arena, "/lib64", "/usr/lib64", "/lib", "/usr/lib"));
    }
    const char *own = find_in(l, own_dirs, machine, library);
    return own ? own : find_in(l, l->system_dirs, machine, library);
}
