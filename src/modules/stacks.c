#include "modules/stacks.h"

#include "config/config.h"
#include "profile/stack_settings.h"
#include "store/paths.h"
#include "store/profiles.h"
#include "util/fs.h"
#include "util/tree.h"

static const struct module_settings *settings_with(struct arena *a, const struct host *host,
                                                   yaml_nodes sections)
{
    struct config *config = NEW(a, struct config);
    if (!sections.n && !read_key(host->config->stack.document, "modules"))
        return &host->config->modules;
    config_with_modules(a, host->config, sections, config, &(struct diag){.arena = a});
    config_apply_aliases(a, host->repos, config);
    return &config->modules;
}

const struct module_settings *stack_modules_settings(struct arena *a, const struct host *host,
                                                     const struct profiles *p)
{
    const struct stack_layer *own = &host->config->stack;
    const struct yaml *section;
    yaml_nodes sections = {0};
    EACH (each, p->all)
        if (profile_is_live(*each) && profile_shares_names(p, *each) &&
            (section = stack_settings_modules(a, &(*each)->owner)))
            PUSH(a, sections, section);
    if ((section = read_key(own->document, "modules"))) {
        struct owner owner = stack_owner(a, host->config);
        const struct profile *known = profiles_find(p, owner);
        if (!(known && profile_is_live(known)) && profiles_would_share_names(p, owner))
            PUSH(a, sections, section);
    }
    return settings_with(a, host, sections);
}

/* Gives the stack's configuration and its recipes. If they cannot be had, it gives NULL and none.
 */
static const struct config *open_stack(struct store *store, const struct host *host,
                                       const struct profile *stack, struct repos **repos)
{
    struct arena *a = store->arena;
    struct diag ignored = {.arena = a};
    struct config *config = NEW(a, struct config);
    *repos = NEW(a, struct repos);
    if (stack_settings_config(a, root_path(a, store->root, ROOT_GENERATIONS), stack, host->config,
                              config, &ignored) &&
        repos_open(a, config->repos, host->repos->builtin.dir, host->repos->cache_dir, *repos,
                   &ignored))
        return config;
    **repos = (struct repos){.arena = a};
    return NULL;
}

struct map stack_modules_repos(struct store *store, const struct host *host)
{
    struct arena *a = store->arena;
    const struct profiles *p = store_profiles(store);
    struct map by_hash = {0};
    for (int sharing = 0; sharing < 2;
         sharing++) /* the stacks with the root's short names come last, and win */
        EACH (each, p->all) {
            struct repos *repos;
            if (!profile_is_live(*each) || profile_shares_names(p, *each) != sharing ||
                !((*each)->owner.settings || (*each)->owner.settings_are_lost))
                continue;
            open_stack(store, host, *each, &repos);
            nodes its =
                graph_from_roots(a, reach_of(store, profile_everything(a, *each), false).installs)
                    .all;
            EACH (node, its)
                map_put(a, &by_hash, (*node)->hash, repos);
        }
    return by_hash;
}

bool stack_modules_update(struct store *store, struct host *host, const struct profile *stack,
                          const struct map *leaving, new_files *names, struct diag *d)
{
    struct arena *a = store->arena;
    const struct yaml *section = stack_settings_modules(a, &stack->owner);
    struct profile copy = *stack, *one = &copy;
    struct lifecycles lifecycles = lifecycles_of(store, (profile_list){.at = &one, .n = 1});
    struct module_update update = {
        .rewrite_all = true, .keep_unwanted = store->upstreams.away.n, .names = names};
    strs had = hashes_with(a, roots_all(a, stack->roots), profile_past(a, stack));
    nodes all = reach_of(store, had, false).installs;
    EACH (node, all)
        if (!map_get(leaving, (*node)->hash))
            PUSH(a, update.installs, *node);
    store_sort(update.installs);
    struct layout layout = {
        .arena = a,
        .root = store->root,
        .settings = settings_with(a, host, (yaml_nodes){.at = &section, .n = section != NULL}),
        .store = store,
        .host = host,
        .stack = stack,
        .of_stack = &lifecycles};
    layout.config = open_stack(store, host, stack, &layout.repos);
    return modules_update(&layout, &update, d);
}

bool stack_modules_remove_retired(struct store *store, struct diag *d)
{
    struct arena *a = store->arena;
    EACH (each, store_profiles(store)->all) {
        const char *name = (*each)->owner.name;
        if (name && (*each)->owner.is_retired && !tree_remove(tree_dir(a, store->root, name), d))
            return false;
    }
    return true;
}
