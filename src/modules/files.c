#include "modules/files.h"

#include "modules/host_env.h"
#include "modules/init.h"
#include "modules/procedures.h"
#include "store/paths.h"
#include "store/profiles.h"
#include "store/root.h"
#include "util/fs.h"

#include <unistd.h>

#define MODULERC ".modulerc"

static const struct module_system *const SYSTEMS[] = {&TCL_MODULES, &LUA_MODULES};

/* The path of `name` among the modules of the entry's package, in its level. */
static const char *path_beside(const struct layout *layout, const struct module_system *system,
                               const struct module_entry *entry, const char *name)
{
    struct arena *a = layout->arena;
    return str_fmt(a, "%s/%s/%s%s",
                   level_dir(a, layout_tree(a, layout), system->name, entry->level),
                   entry->node->name, name, system->extension);
}

static bool has_file(const struct layout *layout, const struct module_entry *entry,
                     const char *name)
{
    for (size_t i = 0; i < COUNT(SYSTEMS); i++)
        if (!fs_exists(path_beside(layout, SYSTEMS[i], entry, name)))
            return false;
    return true;
}

/* A compiler that is itself an install has a module under another name. */
bool modules_has_entry(const struct layout *layout, const struct module_entry *entry)
{
    if (!entry->has_module)
        return true;
    EACH (copy, entry->host_copies)
        if (!modules_has_entry(layout, *copy))
            return false;
    if (!has_file(layout, entry, MODULERC) || !procedures_exist(layout->arena, layout->root))
        return false;
    if (!entry->is_host_compiler)
        return has_file(layout, entry, path_base(entry->name));
    const char *path = path_beside(layout, &TCL_MODULES, entry, MODULERC);
    return has_file(layout, entry, entry->suffixed_version) ||
           strstr(str_or(fs_read_or_null(layout->arena, path), ""),
                  str_fmt(layout->arena, " %s\n", entry->suffixed_version));
}

/* What the host has is as much in force as the best of what uses it. */
static void keep_in_force(struct module_entry *of_host, const struct module_entry *user)
{
    if (user->lifecycle < of_host->lifecycle)
        of_host->lifecycle = user->lifecycle;
}

/* The modules that `installs` get, with those of the host's compilers and MPIs that they use. */
static module_entries modules_wanted(struct layout *layout, nodes installs, struct diag *d)
{
    struct arena *a = layout->arena;
    struct map by_name = {0}, opened = {0};
    module_entries wanted = {0};
    EACH (install, installs) {
        struct module_entry *entry = layout_entry(layout, *install);
        const struct module_entry *first = map_get(&by_name, entry->name);
        if (!entry->has_module)
            continue;
        if ((*install)->external) { /* its entry may have been made for an install's sake */
            entry->asked = true;
            entry->hidden = false;
        }
        if (first) {
            diag_warn(d, "/%s gets no module, as /%s has the name %s; a suffix would part them",
                      entry->node->hash, first->node->hash, entry->name);
            continue;
        }
        map_put(a, &by_name, entry->name, entry);
        PUSH(a, wanted, entry);
        if (entry->level_below)
            map_add(a, &opened, entry->level_below);
    }
    for (size_t i = 0; i < wanted.n; i++) {
        struct module_entry *parent = wanted.at[i]->parent;
        if (parent && parent->is_host_compiler && map_add(a, &opened, parent->level_below)) {
            parent->lifecycle = LIFECYCLE_UNSEEN;
            PUSH(a, wanted, parent);
        }
        EACH (copy, wanted.at[i]->host_copies)
            if (map_add(a, &by_name, (*copy)->name)) {
                (*copy)->lifecycle = LIFECYCLE_UNSEEN;
                PUSH(a, wanted, *copy);
            }
    }
    EACH (entry, wanted) {
        for (struct module_entry *above = (*entry)->parent; above; above = above->parent)
            if (above->is_host_compiler)
                keep_in_force(above, *entry);
        EACH (copy, (*entry)->host_copies)
            keep_in_force(*copy, *entry);
    }
    return wanted;
}

struct updater {
    struct layout *layout;
    const struct module_update *update;
    struct diag *diag;
    struct map wanted; /* paths */
    const char *opt, *tree;
    profile_list stacks; /* the named ones, if this is the root's own tree */
    const struct module_system *pruned;
};

/* A name without a hash may be taken by a file of the site's. */
static bool write_unless_taken(struct updater *u, const char *path, const char *text)
{
    struct arena *a = u->layout->arena;
    bool absent = fs_is_absent(path);
    const char *old = absent ? NULL : fs_read_or_null(a, path);
    map_add(a, &u->wanted, path);
    if (!absent && (!old || (*old && !strstr(old, MODULE_SIGNATURE)))) {
        diag_warn(u->diag, "%s is not hpcpkg's, so it is left as it is", path);
        return true;
    }
    if (str_eq(old, text))
        return true;
    if (u->update->names)
        PUSH(a, *u->update->names, {path, str_dup(a, text)});
    return u->update->names || fs_replace(path, text, strlen(text), u->diag);
}

static bool write_module(struct updater *u, struct module_entry *entry)
{
    struct layout *layout = u->layout;
    const char *paths[COUNT(SYSTEMS)];
    bool rewrite = u->update->rewrite_all || map_get(&u->update->rewrite, entry->node->hash);
    size_t due = 0;
    /* What it needs may only be out of reach, and the file that is there still names it. */
    rewrite &= !entry->node->install.is_broken;
    /* A compiler of the host takes its name back from an install that had it as an alias. */
    rewrite |= entry->is_host_compiler && !has_file(layout, entry, entry->suffixed_version);
    for (size_t i = 0; i < COUNT(SYSTEMS); i++) {
        const char *path = path_beside(layout, SYSTEMS[i], entry, path_base(entry->name));
        map_add(layout->arena, &u->wanted, path);
        paths[i] = rewrite || !fs_exists(path) ? path : NULL;
        due += paths[i] != NULL;
    }
    if (!due)
        return true;
    if (layout_problem(layout, entry))
        return diag_fail(u->diag, "%s", layout_problem(layout, entry));
    struct arena scratch = {0};
    struct module m = module_for(&scratch, layout, entry);
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT(SYSTEMS); i++) {
        strs opened = layout_opened(&scratch, layout, entry, SYSTEMS[i]->name);
        const char *text = paths[i] ? SYSTEMS[i]->modulefile(&scratch, &m, opened) : NULL;
        ok = !text || (entry->is_host_compiler ? write_unless_taken(u, paths[i], text)
                                               : fs_update(&scratch, paths[i], text, u->diag));
    }
    arena_free(&scratch);
    return ok;
}

static bool write_aliases(struct updater *u, const struct module_system *system,
                          module_entries siblings, module_aliases aliases)
{
    struct arena *a = u->layout->arena;
    struct module_folder folder = {
        u->layout->root, u->tree, siblings.at[0]->level,
        siblings,        aliases, u->stacks.n ? tree_dir(a, u->layout->root, "") : NULL};
    EACH (alias, aliases)
        if (system->alias_file && !str_eq(alias->alias, DEFAULT_ALIAS) &&
            !write_unless_taken(u, path_beside(u->layout, system, alias->entry, alias->alias),
                                system->alias_file(a, alias)))
            return false;
    return write_unless_taken(u, path_beside(u->layout, system, siblings.at[0], MODULERC),
                              system->modulerc(a, &folder));
}

static const char *stack_path(struct arena *a, const char *root, const struct module_system *system,
                              const char *name)
{
    return str_fmt(a, "%s/" STACK_PACKAGE "/%s%s",
                   level_dir(a, tree_dir(a, root, NULL), system->name, CORE_LEVEL), name,
                   system->extension);
}

bool modules_has_stack(struct arena *a, const char *root, const char *name)
{
    for (size_t i = 0; i < COUNT(SYSTEMS); i++)
        if (!fs_exists(stack_path(a, root, SYSTEMS[i], name)) ||
            !fs_is_dir(level_dir(a, tree_dir(a, root, name), SYSTEMS[i]->name, CORE_LEVEL)))
            return false;
    return true;
}

/* If a package has the same name as the stacks' modules, the default of that name is its own. */
static bool write_stack_files(struct updater *u, const struct module_system *system,
                              bool has_namesake)
{
    struct arena *a = u->layout->arena;
    const char *root = u->layout->root, *core = level_dir(a, u->tree, system->name, CORE_LEVEL);
    new_files files =
        u->layout->stack && system->precedence ? system->precedence(a) : (new_files){0};
    if (u->update->package && !str_eq(u->update->package, STACK_PACKAGE))
        return true;
    EACH (each, u->stacks) {
        const char *name = (*each)->owner.name;
        PUSH(a, files, {stack_path(a, root, system, name), system->stack_file(a, root, name)});
        if (!has_namesake && (*each)->id == store_profiles(u->layout->store)->default_stack)
            PUSH(a, files, {stack_path(a, root, system, MODULERC), system->stack_default(a, name)});
    }
    EACH (file, files)
        if (!write_unless_taken(u, path_join(a, core, file->path), file->text))
            return false;
    return true;
}

/* A site's copy of a file of ours has the signature too, but not a name that we would give it. Only
 * the module of an install tells of the store's prefixes, and its name ends in a hash. */
static bool is_ours(const struct updater *u, const char *path)
{
    struct arena scratch = {0};
    struct stat st;
    const char *name = path_base(path), *extension = u->pruned->extension;
    bool ours = fs_is_temp_name(name) || str_ends(name, extension);
    if (ours && !fs_is_temp_name(name))
        name = str_ndup(&scratch, name, strlen(name) - strlen(extension));
    const char *text = ours && lstat(path, &st) == 0 && S_ISREG(st.st_mode)
                           ? fs_read_or_null(&scratch, path)
                           : NULL;
    ours = text && strstr(text, MODULE_SIGNATURE) &&
           (*name == '.' ? str_eq(name, MODULERC) || fs_is_temp_name(name)
                         : module_name_hash(name) || !strstr(text, u->opt));
    arena_free(&scratch);
    return ours;
}

static bool list_folder(struct updater *u, const char *dir, strs *names)
{
    *names = (strs){0};
    return fs_is_absent(dir) || !fs_is_dir(dir) || fs_list(u->layout->arena, dir, names, u->diag);
}

static bool prune_package(struct updater *u, const char *dir)
{
    struct arena *a = u->layout->arena;
    strs names;
    size_t kept = 0;
    if (!list_folder(u, dir, &names))
        return false;
    EACH (name, names) {
        const char *path = path_join(a, dir, *name);
        if (map_get(&u->wanted, path) || !is_ours(u, path))
            kept++;
        else if (u->update->names)
            PUSH(a, *u->update->names, {path, NULL});
        else if (unlink(path) != 0)
            return diag_errno(u->diag, "cannot remove %s", path);
    }
    if (!kept)
        rmdir(dir);
    return true;
}

static bool prune_level(struct updater *u, const char *dir)
{
    struct arena *a = u->layout->arena;
    strs packages = STRS(a, u->update->package);
    if (!packages.n && !list_folder(u, dir, &packages))
        return false;
    EACH (package, packages)
        if (!prune_package(u, path_join(a, dir, *package)))
            return false;
    return true;
}

static bool prune(struct updater *u, const struct module_system *pruned)
{
    const char *system = pruned->name;
    u->pruned = pruned;
    struct arena *a = u->layout->arena;
    strs levels;
    if (!prune_level(u, level_dir(a, u->tree, system, CORE_LEVEL)) ||
        !list_folder(u, levels_dir(a, u->tree, system), &levels))
        return false;
    EACH (level, levels) {
        const char *dir = level_dir(a, u->tree, system, *level);
        if (!prune_level(u, dir))
            return false;
        rmdir(dir); /* it stays unless it is empty */
    }
    return true;
}

bool modules_update(struct layout *layout, const struct module_update *update, struct diag *d)
{
    struct arena *a = layout->arena;
    struct updater u = {.layout = layout, .update = update, .diag = d};
    u.opt = root_opt(a, layout->root, 0, d);
    u.tree = layout_tree(a, layout);
    if (!layout->stack)
        u.stacks = profiles_named(a, store_profiles(layout->store));
    module_entries wanted = modules_wanted(layout, update->installs, d);
    VEC(module_entries *) folders = {0};
    struct map by_folder = {0};
    if ((wanted.n || u.stacks.n) && !procedures_write(a, layout->root, d))
        return false;
    EACH (entry, wanted) {
        if (update->package && !str_eq((*entry)->node->name, update->package))
            continue;
        const char *folder = str_fmt(a, "%s/%s", (*entry)->level, (*entry)->node->name);
        module_entries *siblings = map_get(&by_folder, folder);
        if (!siblings) {
            siblings = NEW(a, module_entries);
            map_put(a, &by_folder, folder, siblings);
            PUSH(a, folders, siblings);
        }
        PUSH(a, *siblings, *entry);
        if (!write_module(&u, *entry))
            return false;
    }
    EACH (siblings, folders) {
        module_aliases aliases = module_aliases_for(a, **siblings);
        for (size_t i = 0; i < COUNT(SYSTEMS); i++)
            if (!write_aliases(&u, SYSTEMS[i], **siblings, aliases))
                return false;
    }
    for (size_t i = 0; i < COUNT(SYSTEMS); i++)
        if (!write_stack_files(&u, SYSTEMS[i], map_get(&by_folder, CORE_LEVEL "/" STACK_PACKAGE)) ||
            (!update->keep_unwanted && !prune(&u, SYSTEMS[i])) ||
            !fs_make_dirs(level_dir(a, u.tree, SYSTEMS[i]->name, CORE_LEVEL), d))
            return false;
    if (!layout->stack)
        procedures_remove_if_unused(a, layout->root);
    if (!layout->stack && !update->package && !update->keep_unwanted)
        host_env_prune(layout, update->installs);
    EACH (warning, layout->warnings)
        strs_add_once(d->arena, &d->warnings, str_dup(d->arena, *warning));
    return true;
}

bool modules_update_init(struct layout *layout, struct diag *d)
{
    struct arena *a = layout->arena;
    struct updater u = {.layout = layout, .update = &(struct module_update){0}, .diag = d};
    new_files files = init_scripts(a, layout->root, layout->upstreams);
    bool wanted = layout->upstreams.n || procedures_exist(a, layout->root);
    EACH (file, files) {
        if (wanted && !write_unless_taken(&u, file->path, file->text))
            return false;
        if (!wanted && strstr(str_or(fs_read_or_null(a, file->path), ""), MODULE_SIGNATURE))
            unlink(file->path);
    }
    return true;
}
