#include "modules/variables.h"

#include "graph/prefix.h"
#include "util/fs.h"
#include "util/proc.h"

#include <fcntl.h>
#include <unistd.h>

/* `lib` stands for every library folder. */
static const struct {
    const char *variable; /* gets all of `dirs` that exist */
    const char *openhpc;  /* NAME_ and this get the first */
    const char *dirs[2];
} FOLDERS[] = {
    {"PATH", "BIN", {"bin", "sbin"}},
    {"LD_LIBRARY_PATH", "LIB", {"lib"}},
    {"PKG_CONFIG_PATH", NULL, {"lib/pkgconfig", "share/pkgconfig"}},
    {"ACLOCAL_PATH", NULL, {"share/aclocal"}},
    {MANPATH, NULL, {"share/man", "man"}},
    {NULL, "INC", {"include"}},
};

static const char *const COMPILER_VARIABLES[LANG_COUNT] = {"CC", "CXX", "FC"};

/* A prefix held open. Walking its whole path for each folder would be a third of a refresh. */
struct folders {
    struct arena *arena;
    const char *prefix;
    int fd;
    strs libs;
};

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

/* `openhpc` is what OpenHPC's variables start with, or NULL to leave them out. */
static void add_folders(const struct folders *f, const char *openhpc, bool libraries,
                        env_changes *out)
{
    struct arena *a = f->arena;
    if (openhpc)
        add(a, out, ENV_SET, str_fmt(a, "%s_DIR", openhpc), f->prefix);
    for (size_t i = 0; i < COUNT(FOLDERS); i++) {
        const char *variable = FOLDERS[i].variable;
        strs dirs = existing(f, FOLDERS[i].dirs);
        if (dirs.n && openhpc && FOLDERS[i].openhpc)
            add(a, out, ENV_SET, str_fmt(a, "%s_%s", openhpc, FOLDERS[i].openhpc), dirs.at[0]);
        if (variable && (libraries || !str_eq(variable, "LD_LIBRARY_PATH")))
            for (size_t j = dirs.n; j-- > 0;)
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

void variables_add(struct arena *a, struct layout *layout, struct module_entry *entry,
                   env_changes *out)
{
    const struct node *node = entry->node;
    const struct usage *usage = layout_usage(layout, entry);
    const struct module_settings *settings = layout->settings;
    bool external = node->here->state == NODE_EXTERNAL;
    bool openhpc = !external && !usage->no_openhpc_variables && !settings->no_openhpc_variables;
    if (!prefix_is_system(node->here->prefix)) {
        struct folders folders = {
            a, node->here->prefix, open(node->here->prefix, O_PATH | O_CLOEXEC), {0}};
        if (folders.fd >= 0)
            folders.libs = prefix_lib_dirs(a, node->here->prefix);
        /* A prefix of the host may hold much else, such as other copies of what we built. */
        if (external && !entry->has_module)
            add_programs(&folders, out);
        else
            add_folders(&folders, openhpc ? str_env_name(a, node->name) : NULL,
                        !settings->no_library_path, out);
        if (folders.fd >= 0)
            close(folders.fd);
    }
    for (size_t i = 0; entry->is_host_compiler && i < LANG_COUNT; i++)
        if (node->toolchain.compiler->here->programs[i])
            add(a, out, ENV_SET, COMPILER_VARIABLES[i],
                node->toolchain.compiler->here->programs[i]);
    EACH (change, usage->env)
        PUSH(a, *out, *change);
}

const char *variable_after(struct arena *a, const char *old, const struct env_change *change)
{
    if (change->action == ENV_UNSET)
        return NULL;
    if (change->action == ENV_SET || !old || !*old)
        return change->value;
    /* Words in a list of flags may repeat, and only a path's items are moved. */
    bool is_path = str_eq(change->separator, ":");
    strs items = {0};
    if (change->action == ENV_PREPEND)
        PUSH(a, items, change->value);
    for (const char *item = old, *end = old; *end; item = end + 1) {
        end = strchrnul(item, *change->separator);
        const char *text = str_ndup(a, item, (size_t)(end - item));
        if (!is_path || !str_eq(text, change->value))
            PUSH(a, items, text);
    }
    if (change->action == ENV_APPEND)
        PUSH(a, items, change->value);
    return strs_join(a, items, change->separator);
}

void variables_apply(struct arena *a, strs *env, env_changes changes)
{
    EACH (change, changes) {
        const char *old = env_get(*env, change->name), *value = variable_after(a, old, change);
        bool adds = change->action == ENV_PREPEND || change->action == ENV_APPEND;
        if (adds && str_eq(change->name, MANPATH) && !*str_or(old, ""))
            value = str_fmt(a, "%s:", value);
        if (value)
            env_set(a, env, change->name, value);
        else
            env_unset(env, change->name);
    }
}
