#include "export/host_files.h"

#include "graph/apply.h"
#include "graph/prefix.h"
#include "util/fs.h"

#include <stdlib.h>

/* Programs, plugins and their data. A site's settings and state are in others, such as etc. */
#define RUN_TIME_FOLDERS "bin lib lib64 libexec share"
/* A folder with one of these is somebody's home, whatever $HOME says now. */
#define SIGNS_OF_HOME ".ssh .profile .bashrc .bash_profile .cshrc .zshrc .config .cache"

struct host_files host_files_of(struct arena *a, const struct graph *graph)
{
    struct host_files h = {.arena = a};
    EACH (node, graph->all)
        PUSH(a, *((*node)->external ? &h.externals : &h.installs),
             path_real_or_same(a, (*node)->install.prefix));
    return h;
}

bool host_files_installed(const struct host_files *h, const char *path)
{
    const char *real = path_real_or_same(h->arena, path);
    EACH (prefix, h->installs)
        if (path_within(real, *prefix))
            return true;
    return false;
}

static bool holds_any(const char *dir, strs paths)
{
    EACH (path, paths)
        if (path_within(*path, dir))
            return true;
    return false;
}

static bool allows(const char *path, mode_t bits)
{
    struct stat st;
    return stat(path, &st) == 0 && (st.st_mode & bits) == bits;
}

bool host_files_public(const struct host_files *h, const char *path)
{
    const char *real = path_real(h->arena, path);
    if (!real || !allows(real, fs_is_dir(real) ? S_IROTH | S_IXOTH : S_IROTH))
        return false;
    for (const char *dir = path_dir(h->arena, real);
         dir[1] && !holds_any(dir, h->installs) && !holds_any(dir, h->externals);
         dir = path_dir(h->arena, dir))
        if (!allows(dir, S_IXOTH))
            return false;
    return true;
}

static bool is_home(struct arena *a, const char *dir)
{
    const char *home = getenv("HOME");
    strs signs = str_split(a, SIGNS_OF_HOME, " ");
    EACH (sign, signs)
        if (fs_exists(path_join(a, dir, *sign)))
            return true;
    return home && *home == '/' && path_within(path_real_or_same(a, home), dir);
}

/* Whether the folder holds much else than an external. */
static bool is_shared(const struct host_files *h, const char *dir)
{
    struct arena *a = h->arena;
    const char *real = path_real_or_same(a, dir);
    strs common = prefix_usual_lib_dirs(a);
    strs_extend(a, &common, STRS(a, "/usr/local", "/opt"));
    return holds_any(real, common) || holds_any(real, h->installs) || is_home(a, real) ||
           str_eq(path_base(real), ".local");
}

/* A vendor's recipe names the folders in which its copy looks for plugins, and for its siblings. */
static void add_named_folders(const struct host_files *h, const struct node *external, strs *out)
{
    struct arena *a = h->arena;
    const char *prefix = external->install.prefix;
    EACH (change, external->today.env)
        if (!change->is_private && *change->value == '/' && fs_is_dir(change->value) &&
            path_within(change->value, path_dir(a, prefix)) &&
            !path_within(prefix, change->value) && !is_shared(h, change->value))
            strs_add_once(a, out, change->value);
}

bool host_files_needed(const struct host_files *h, const struct node *external, strs *out)
{
    struct arena *a = h->arena;
    const char *prefix = external->install.prefix;
    const struct recipe *recipe = external->today.recipe;
    strs globs = recipe ? recipe->detect.run_time_files : (strs){0};
    *out = (strs){0};
    struct applier ap = applier_for(a, external, &(struct diag){.arena = a});
    EACH (glob, globs)
        strs_extend(a, out, prefix_glob(a, prefix, apply_text(&ap, *glob, recipe->loc)));
    if (globs.n || is_shared(h, prefix))
        return globs.n;
    strs folders = str_split(a, RUN_TIME_FOLDERS, " ");
    EACH (name, folders)
        if (fs_is_dir(path_join(a, prefix, *name)))
            PUSH(a, *out, path_join(a, prefix, *name));
    add_named_folders(h, external, out);
    return true;
}
