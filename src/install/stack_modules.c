#include "install/stack_modules.h"

#include "config/aliases.h"
#include "profile/setup.h"
#include "store/paths.h"
#include "store/wanted.h"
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
            (section = setup_modules(a, &(*each)->owner)))
            PUSH(a, sections, section);
    if ((section = read_key(own->document, "modules"))) {
        struct owner owner = setup_owner(a, host->config);
        const struct profile *known = profiles_find(p, owner);
        if (!(known && profile_is_live(known)) && profiles_would_share_names(p, owner))
            PUSH(a, sections, section);
    }
    return settings_with(a, host, sections);
}

void stack_modules_place(struct arena *a, struct repos *repos, nodes installs)
{
    struct map found = {0};
    struct graph graph = graph_from_roots(a, installs);
    EACH (node, graph.all) {
        const struct node *namesake = map_get(&found, (*node)->name);
        (*node)->here->recipe = namesake ? namesake->here->recipe
                                : repos  ? repos_find_or_null(repos, (*node)->name)
                                         : NULL;
        map_put(a, &found, (*node)->name, *node);
    }
}

/* Gives the stack's configuration. If that cannot be had, it gives NULL and places no recipe. */
static const struct config *place_as_stack(struct store *store, const struct host *host,
                                           const struct profile *stack, nodes installs)
{
    struct arena *a = store->arena;
    struct diag ignored = {.arena = a};
    struct config *config = NEW(a, struct config);
    struct repos *repos = NEW(a, struct repos);
    bool known = setup_config(a, root_path(a, store->root, ROOT_GENERATIONS), &stack->owner,
                              host->config, config, &ignored) &&
                 repos_open(a, config->repos, host->repos->builtin.dir, host->repos->cache_dir,
                            repos, &ignored);
    stack_modules_place(a, known ? repos : NULL, installs);
    return known ? config : NULL;
}

void stack_modules_place_all(struct store *store, const struct host *host)
{
    const struct profiles *p = wanted_profiles(store);
    for (int sharing = 0; sharing < 2; sharing++) /* those in view have the last word */
        EACH (each, p->all)
            if (profile_is_live(*each) && profile_shares_names(p, *each) == sharing &&
                ((*each)->owner.settings || (*each)->owner.settings_are_lost))
                place_as_stack(
                    store, host, *each,
                    tenure_reach(store, profile_everything(store->arena, *each), false).installs);
}

bool stack_modules_update(struct store *store, const struct host *host, const struct profile *stack,
                          const struct map *leaving, new_files *names, struct diag *d)
{
    struct arena *a = store->arena;
    const struct yaml *section = setup_modules(a, &stack->owner);
    struct profile copy = *stack, *one = &copy;
    struct tenures tenures = tenures_of(store, (profile_list){.at = &one, .n = 1});
    struct module_update update = {
        .rewrite_all = true, .keep_unwanted = store->upstreams.away.n, .names = names};
    strs had = hashes_with(a, stack->roots, hashes_with(a, stack->former, stack->undone));
    nodes all = tenure_reach(store, had, false).installs;
    EACH (node, all)
        if (!map_get(leaving, (*node)->hash))
            PUSH(a, update.installs, *node);
    store_sort(update.installs);
    struct layout layout = {
        .arena = a,
        .root = store->root,
        .settings = settings_with(a, host, (yaml_nodes){.at = &section, .n = section != NULL}),
        .config = place_as_stack(store, host, stack, all),
        .store = store,
        .stack = stack,
        .of_stack = &tenures};
    return modules_update(&layout, &update, d);
}

bool stack_modules_remove_retired(struct store *store, struct diag *d)
{
    struct arena *a = store->arena;
    EACH (each, wanted_profiles(store)->all) {
        const char *name = (*each)->owner.name;
        if (name && (*each)->owner.is_retired && !tree_remove(tree_dir(a, store->root, name), d))
            return false;
    }
    return true;
}
