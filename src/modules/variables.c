#include "modules/variables.h"

#include "graph/env.h"
#include "graph/prefix.h"
#include "graph/toolchain.h"
#include "modules/site_additions.h"
#include "util/fs.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define PKG_CONFIG_DIRS "lib/pkgconfig", "share/pkgconfig"

/* `lib` stands for every library folder. */
static const struct {
    const char *variable; /* gets all of `dirs` that exist */
    const char *openhpc;  /* NAME_ and this get the first */
    const char *dirs[2];
} FOLDERS[] = {
    {"PATH", "BIN", {"bin", "sbin"}},
    {"LD_LIBRARY_PATH", "LIB", {"lib"}},
    {"PKG_CONFIG_PATH", NULL, {PKG_CONFIG_DIRS}},
    {"ACLOCAL_PATH", NULL, {"share/aclocal"}},
    {MANPATH, NULL, {"share/man", "man"}},
    {NULL, "INC", {"include"}},
};

static const char *const COMPILER_VARIABLES[LANG_COUNT] = {"CC", "CXX", "FC"};

/* A prefix held open. Walking its whole path for each folder would be a third of a refresh. */
struct folders {
    struct arena *arena;
    const char *package, *prefix;
    int fd;
    strs libs;
};

static struct folders open_folders(struct arena *a, const struct node *node)
{
    const char *prefix = node->install.prefix;
    int fd = open(prefix, O_PATH | O_CLOEXEC);
    return (struct folders){a, node->name, prefix, fd,
                            fd >= 0 ? prefix_lib_dirs(a, prefix) : (strs){0}};
}

static void close_folders(const struct folders *f)
{
    if (f->fd >= 0)
        close(f->fd);
}

static void add_if_folder(const struct folders *f, strs *dirs, const char *name)
{
    struct stat st;
    if (f->fd >= 0 && fstatat(f->fd, name, &st, 0) == 0 && S_ISDIR(st.st_mode))
        PUSH(f->arena, *dirs, path_join(f->arena, f->prefix, name));
}

static strs existing(const struct folders *f, const char *const names[2])
{
    strs dirs = {0};
    for (size_t i = 0; i < 2 && names[i]; i++) {
        const char *in_lib = str_after(names[i], "lib/");
        if (str_eq(names[i], "lib"))
            strs_extend(f->arena, &dirs, f->libs);
        else if (in_lib)
            EACH (lib, f->libs)
                add_if_folder(f, &dirs, path_join(f->arena, *lib + strlen(f->prefix) + 1, in_lib));
        else
            add_if_folder(f, &dirs, names[i]);
    }
    return dirs;
}

static void add(struct arena *a, env_changes *out, enum env_action action, const char *name,
                const char *value)
{
    PUSH(a, *out, {.action = action, .name = name, .value = value, .separator = ":"});
}

/* Whether `word` is a whole string of a compiled program, as the name that it gives getenv is. */
static bool has_string(int dir, const char *program, const char *word)
{
    struct stat st = {0};
    int fd = openat(dir, program, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    size_t size = fstat(fd, &st) == 0 && S_ISREG(st.st_mode) ? (size_t)st.st_size : 0;
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0), *at = bytes;
    close(fd);
    if (bytes == MAP_FAILED)
        return false;
    do
        at = memmem(at + 1, (size_t)(bytes + size - at - 1), word, strlen(word) + 1);
    while (at && (isalnum((unsigned char)at[-1]) || at[-1] == '_'));
    munmap(bytes, size);
    return at;
}

/* These names are made up for the user's makefiles. If the package's own program reads one, it has
 * another meaning for it, and the prefix would steer it astray. */
static void add_openhpc(const struct folders *f, const char *ending, const char *value,
                        env_changes *out)
{
    struct arena *a = f->arena;
    const char *name = str_fmt(a, "%s_%s", str_env_name(a, f->package), ending);
    if (!has_string(f->fd, path_join(a, "bin", f->package), name))
        add(a, out, ENV_SET, name, value);
}

/* Every program would search in vain a folder that has none, such as a Python package's `lib`. */
static bool holds_a_shared_library(const char *path)
{
    DIR *dir = opendir(path);
    bool found = !dir;
    for (const struct dirent *entry; !found && (entry = readdir(dir));)
        found = str_ends(entry->d_name, ".so") || strstr(entry->d_name, ".so.") ||
                str_eq(entry->d_name, "glibc-hwcaps");
    if (dir)
        closedir(dir);
    return found;
}

static void add_folders(const struct folders *f, bool openhpc, bool libraries, env_changes *out)
{
    struct arena *a = f->arena;
    if (openhpc)
        add_openhpc(f, "DIR", f->prefix, out);
    for (size_t i = 0; i < COUNT(FOLDERS); i++) {
        const char *variable = FOLDERS[i].variable;
        strs dirs = existing(f, FOLDERS[i].dirs);
        if (dirs.n && openhpc && FOLDERS[i].openhpc)
            add_openhpc(f, FOLDERS[i].openhpc, dirs.at[0], out);
        bool for_loader = str_eq(variable, "LD_LIBRARY_PATH");
        for (size_t j = variable ? dirs.n : 0; j-- > 0;)
            if (!for_loader || (libraries && holds_a_shared_library(dirs.at[j])))
                add(a, out, ENV_PREPEND, variable, dirs.at[j]);
    }
    add(a, out, ENV_PREPEND, "CMAKE_PREFIX_PATH", f->prefix);
}

static void add_programs(const struct folders *f, env_changes *out)
{
    strs dirs = existing(f, FOLDERS[0].dirs);
    for (size_t i = dirs.n; i-- > 0;)
        add(f->arena, out, ENV_PREPEND, FOLDERS[0].variable, dirs.at[i]);
}

void variables_add(struct arena *a, struct layout *layout, struct module_entry *entry, bool openhpc,
                   env_changes *out)
{
    const struct node *node = entry->node;
    const struct usage *usage = layout_usage(layout, entry);
    const struct module_settings *settings = layout->settings;
    bool external = node->install.state == NODE_EXTERNAL;
    openhpc &= !usage->no_openhpc_variables && !settings->no_openhpc_variables;
    if (!prefix_is_system(node->install.prefix)) {
        struct folders folders = open_folders(a, node);
        /* A prefix of the host may hold much else, such as other copies of what we built. */
        if (external && !entry->has_module)
            add_programs(&folders, out);
        else
            add_folders(&folders, openhpc, !settings->no_library_path, out);
        close_folders(&folders);
    }
    for (size_t i = 0; usage->is_compiler && i < LANG_COUNT; i++) {
        struct toolchain own =
            entry->is_host_compiler ? node->toolchain : (struct toolchain){.compiler = node};
        const char *program = toolchain_program(a, own, i);
        if (program && (external || fs_is_program(program)))
            add(a, out, ENV_SET, COMPILER_VARIABLES[i], program);
    }
    PUSH_ALL(a, *out, usage->env);
    env_changes of_site = site_additions(layout, entry)->env;
    PUSH_ALL(a, *out, of_site);
}

static strs pkg_config_dirs(struct layout *layout, struct module_entry *entry)
{
    if (!entry->pkg_config_dirs) {
        struct folders folders = open_folders(layout->arena, entry->node);
        strs *dirs = NEW(layout->arena, strs);
        *dirs = existing(&folders, (const char *[]){PKG_CONFIG_DIRS});
        close_folders(&folders);
        entry->pkg_config_dirs = dirs;
    }
    return *entry->pkg_config_dirs;
}

/* A prefix of the host goes last, since it may hold other copies of what we built. */
void variables_add_library(struct arena *a, struct layout *layout, struct module_entry *entry,
                           env_changes *out)
{
    const struct install *install = &entry->node->install;
    if (prefix_is_system(install->prefix))
        return;
    enum env_action action = install->state == NODE_EXTERNAL ? ENV_APPEND : ENV_PREPEND;
    strs dirs = pkg_config_dirs(layout, entry);
    for (size_t i = dirs.n; i-- > 0;)
        add(a, out, action, "PKG_CONFIG_PATH", dirs.at[i]);
    add(a, out, action, "CMAKE_PREFIX_PATH", install->prefix);
}
