#include "modules/host_env.h"

#include "graph/apply.h"
#include "graph/private.h"
#include "host/kept_env.h"
#include "store/paths.h"
#include "store/record.h"
#include "util/fs.h"

static bool read_kept(struct arena *a, const char *root, const struct node *node, env_changes *out)
{
    return root && kept_env_read(a, root_path(a, root, ROOT_MODULE_ENV), node->hash, out);
}

/* An external's hash stands for one `env`, while a compiler's level has whichever came last. */
static void keep(const struct layout *layout, const struct module_entry *entry, env_changes env)
{
    struct arena *a = layout->arena;
    if (layout->host && env.n && entry->node->env.n &&
        (entry->is_host_compiler || !read_kept(a, layout->root, entry->node, &(env_changes){0})))
        kept_env_write(a, root_path(a, layout->root, ROOT_MODULE_ENV), entry->node->hash, env);
}

/* The record of an earlier release has the values, though the index no longer does. */
static env_changes as_recorded(struct arena *a, const struct module_entry *entry)
{
    struct record record;
    if (!entry->user ||
        !record_read(a, entry->user->install.prefix, &record, &(struct diag){.arena = a}))
        return entry->node->env;
    if (entry->is_host_compiler)
        return record.node->toolchain.compiler->env;
    EACH (edge, record.node->deps)
        if (str_eq(edge->node->hash, entry->node->hash))
            return edge->node->env;
    return entry->node->env;
}

static env_changes known_only(struct layout *layout, const struct node *node, env_changes env)
{
    struct arena *a = layout->arena;
    env_changes known = {0};
    strs names = {0};
    EACH (change, env)
        if (change->value)
            PUSH(a, known, *change);
        else
            strs_add_once(a, &names, change->name);
    if (names.n)
        PUSH(
            a, layout->warnings,
            str_fmt(a,
                    "the host's %s had %s set, which modules now lack; declare it with that `env`, "
                    "and run `hpcpkg module refresh`",
                    node_label(a, node), strs_phrase(a, names, "and", names.n)));
    return known;
}

env_changes host_env_of(struct layout *layout, const struct module_entry *entry)
{
    struct arena *a = layout->arena;
    const struct node *node = entry->node;
    struct applier ap = applier_for(a, node, &(struct diag){.arena = a});
    const struct external *now =
        layout->config
            ? config_external(layout->config, node->name, node->version, node->install.prefix)
            : NULL;
    env_changes env = now ? now->env : node->env, other = {0};
    if (private_is_withheld(env) && entry->is_host_compiler && layout->host)
        other = host_compiler_env(layout->host, node->toolchain.compiler);
    if (other.n)
        env = other;
    if (private_is_withheld(env)) {
        if (read_kept(a, layout->root, node, &other) ||
            read_kept(a, entry->user ? entry->user->install.upstream : NULL, node, &other))
            return other;
        env = as_recorded(a, entry);
    }
    if (private_is_withheld(env))
        return known_only(layout, node, env);
    env = apply_env(&ap, env);
    keep(layout, entry, env);
    return env;
}

void host_env_prune(const struct layout *layout, nodes installs)
{
    struct arena *a = layout->arena;
    const char *dir = root_path(a, layout->root, ROOT_MODULE_ENV);
    nodes all = fs_is_dir(dir) ? graph_from_roots(a, installs).all : (nodes){0};
    struct map used = {0};
    EACH (node, all) {
        const struct node *compiler = (*node)->toolchain.compiler;
        if ((*node)->external)
            map_add(a, &used, (*node)->hash);
        if (compiler && compiler->env.n)
            map_add(a, &used, compiler_level(a, compiler));
    }
    kept_env_remove_others(a, dir, &used);
}
