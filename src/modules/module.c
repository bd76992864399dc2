#include "modules/module.h"

#include "graph/prefix.h"
#include "util/fs.h"

static const struct {
    const char *variable, *dirs;
} SEARCH_PATHS[] =
    {
        {"PATH", "bin sbin"},
        {"LD_LIBRARY_PATH", "lib"},
        {"PKG_CONFIG_PATH", "lib/pkgconfig share/pkgconfig"},
        {"ACLOCAL_PATH", "share/aclocal"},
        {"MANPATH", "share/man man"},
},
  OPENHPC[] = {{"BIN", "bin sbin"}, {"LIB", "lib"}, {"INC", "include"}};

const char *module_name(struct arena *a, const struct node *node)
{
    return str_fmt(a, "%s/%s-%.*s", node->name, node->version.text, SHORT_HASH, node->hash);
}

static void add_change(struct arena *a, struct module *m, enum env_action action, const char *name,
                       const char *value)
{
    PUSH(a, m->env, {.action = action, .name = name, .value = value, .separator = ":"});
}

static void add_search_paths(struct arena *a, struct module *m, const char *prefix,
                             const struct config *config)
{
    for (size_t i = 0; i < COUNT(SEARCH_PATHS); i++) {
        const char *variable = SEARCH_PATHS[i].variable;
        strs dirs = prefix_dirs(a, prefix, SEARCH_PATHS[i].dirs);
        if (config->modules.no_library_path && str_eq(variable, "LD_LIBRARY_PATH"))
            continue;
        for (size_t j = dirs.n; j-- > 0;)
            add_change(a, m, ENV_PREPEND, variable, dirs.at[j]);
        /* An empty entry keeps the system's own pages. */
        if (dirs.n && str_eq(variable, "MANPATH"))
            add_change(a, m, ENV_APPEND, variable, "");
    }
    add_change(a, m, ENV_PREPEND, "CMAKE_PREFIX_PATH", prefix);
}

static void add_openhpc_variables(struct arena *a, struct module *m, const struct node *node)
{
    const char *name = str_env_name(a, node->name);
    add_change(a, m, ENV_SET, str_fmt(a, "%s_DIR", name), node->prefix);
    for (size_t i = 0; i < COUNT(OPENHPC); i++) {
        strs dirs = prefix_dirs(a, node->prefix, OPENHPC[i].dirs);
        if (dirs.n)
            add_change(a, m, ENV_SET, str_fmt(a, "%s_%s", name, OPENHPC[i].variable), dirs.at[0]);
    }
}

static void add_line(struct arena *a, strs *lines, const char *label, const char *text)
{
    if (text && *text)
        PUSH(a, *lines, str_fmt(a, "%s%s", label, text));
}

struct module module_for(struct arena *a, const struct node *node, const struct usage *usage,
                         const struct config *config)
{
    struct module m = {.name = module_name(a, node), .package = node->name};
    add_line(a, &m.whatis, "Name: ", node->name);
    add_line(a, &m.whatis, "Version: ", node->version.text);
    add_line(a, &m.whatis, "Category: ", usage->category);
    add_line(a, &m.whatis, "Description: ", usage->summary);
    add_line(a, &m.whatis, "URL: ", usage->homepage);
    add_line(a, &m.help, "", usage->summary);
    add_line(a, &m.help, "", usage->description);
    add_line(a, &m.help, "Spec: ", node_text(a, node));
    add_line(a, &m.help, "Prefix: ", node->prefix);
    add_line(a, &m.help, "License: ", strs_join(a, usage->licenses, ", "));
    /* Linked libraries are found by RPATH, and need no module. */
    EACH (edge, node->deps)
        if ((edge->types & DEP_RUN) && edge->node->state != NODE_EXTERNAL)
            PUSH(a, m.needs, module_name(a, edge->node));
    add_search_paths(a, &m, node->prefix, config);
    if (!usage->no_openhpc_variables && !config->modules.no_openhpc_variables)
        add_openhpc_variables(a, &m, node);
    EACH (change, usage->env)
        PUSH(a, m.env, *change);
    return m;
}

static bool is_release(const struct node *node)
{
    bool follows_branch = node->source.ref && str_starts(node->source.ref, "refs/heads/");
    return !follows_branch && !version_starts_with_branch(node->version) &&
           !version_is_prerelease(node->version);
}

/* The highest release; among its builds one that was asked for, then the first installed. */
static bool makes_better_default(const struct node *x, const struct node *y)
{
    if (is_release(x) != is_release(y) && !str_eq(x->version.text, y->version.text))
        return is_release(x);
    if (version_compare(x->version, y->version) != 0)
        return version_compare(x->version, y->version) > 0;
    return x->requested != y->requested ? x->requested : x->installed_at < y->installed_at;
}

module_aliases module_aliases_for(struct arena *a, nodes installs)
{
    module_aliases aliases = {0};
    struct map best = {0};
    strs names = {0};
    EACH (install, installs) {
        const char *const keys[] = {"default", (*install)->version.text};
        for (size_t i = 0; i < COUNT(keys); i++) {
            const struct node *known = map_get(&best, keys[i]);
            if (!known)
                PUSH(a, names, keys[i]);
            if (!known || makes_better_default(*install, known))
                map_put(a, &best, keys[i], *install);
        }
    }
    EACH (name, names)
        PUSH(a, aliases, {module_name(a, map_get(&best, *name)), *name});
    return aliases;
}
