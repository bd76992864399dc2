#include "cli/how_to_use.h"

#include "cli/output.h"
#include "modules/settings.h"
#include "util/fs.h"

#include <stdlib.h>

struct layout written_layout(struct session *s)
{
    struct module_settings *settings = NEW(s->arena, struct module_settings);
    modules_read_settings(s->arena, s->root, settings);
    return (struct layout){
        .arena = s->arena, .root = s->root, .settings = settings, .store = &s->store};
}

const char *module_path(struct session *s, const struct module_system *system)
{
    return level_dir(s->arena, tree_dir(s->arena, s->root, NULL), system->name, CORE_LEVEL);
}

/* The command that gives the same environment, in the same store. */
static const char *env_command(struct session *s, nodes installs)
{
    struct arena *a = s->arena;
    const char *self = path_real(a, "/proc/self/exe"),
               *found = path_search(a, path_dirs(a), "hpcpkg");
    strs words = STRS(a, !self || (found && str_eq(path_real(a, found), self)) ? "hpcpkg" : self);
    if (given(s, OPT_ROOT))
        strs_extend(a, &words, STRS(a, "--root", s->root));
    PUSH(a, words, "env");
    EACH (node, installs)
        PUSH(a, words, str_fmt(a, "%s/%.*s", (*node)->name, SHORT_HASH, (*node)->hash));
    return str_fmt(a, "eval \"$(%s)\"", strs_shell_line(a, words));
}

void say_how_to_use(struct session *s, const struct graph *graph)
{
    struct arena *a = s->arena;
    struct layout layout = written_layout(s);
    strs modules = {0};
    struct map named = {0};
    nodes installs = {0};
    bool all_have_modules = true;
    EACH (root, graph->roots) {
        if ((*root)->install.state == NODE_EXTERNAL) {
            bool usable = layout_takes_host_copy(&layout, *root);
            print_status(a, "Using", "the host's %s in %s%s", node_label(a, *root),
                         (*root)->install.prefix, usable ? "" : ", so there is no module");
            if (!usable)
                continue;
        }
        const struct module_entry *entry = layout_entry(&layout, *root);
        strs names = entry_modules_above(a, entry);
        /* Lmod finds a module again after a swap only by a name that holds no hash. But with
         * several roots, one could bring into view another build under the same short name. */
        bool short_name = entry->parent && graph->roots.n == 1;
        nodes builds = short_name ? store_installs(&s->store, (*root)->name, false) : (nodes){0};
        PUSH(a, names, module_short_name(&layout, entry, builds));
        EACH (name, names)
            if (map_add(a, &named, *name))
                PUSH(a, modules, *name);
        PUSH(a, installs, *root);
        all_have_modules &= entry->has_module;
    }
    if (!installs.n)
        return;
    const char *them = installs.n > 1 ? "them" : "it";
    const char *path =
        str_shell_word(a, module_path(s, getenv("LMOD_CMD") ? &LUA_MODULES : &TCL_MODULES));
    if (s->config.stack.name) {
        fprintf(stderr,
                "To use the stack:\n  module use %s\n  module load " STACK_PACKAGE
                "/%s\n  module avail\n",
                path, s->config.stack.name);
        return;
    }
    /* A stack's roots are not meant to be loaded together, and often cannot be. */
    if (given(s, OPT_FILE) && installs.n > 1) {
        fprintf(
            stderr,
            "To use one with no module system, see `hpcpkg env`. With modules:\n  module use %s\n  module avail\n",
            path);
        return;
    }
    fprintf(stderr, "To use %s with no module system:\n  %s\n", them, env_command(s, installs));
    if (all_have_modules)
        fprintf(stderr, "To use %s with modules:\n  module use %s\n  module load %s\n", them, path,
                strs_join(a, modules, " "));
}
