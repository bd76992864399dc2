#include "modules/loading.h"

#include "modules/needs.h"
#include "modules/stacks.h"
#include "store/profiles.h"

/* `users` has the entry that took each name. */
static bool take_name(struct arena *a, struct map *users, const char *name,
                      const struct module_entry *entry, struct diag *d)
{
    const struct module_entry *first = map_get(users, name);
    map_put(a, users, name, entry);
    return !first || first == entry ||
           diag_input(d, "only one %s can be in use, and this needs %s and %s", name,
                      node_id(a, first->node), node_id(a, entry->node));
}

static bool check_together(struct layout *layout, module_entries roots, struct diag *d)
{
    struct arena *a = layout->arena;
    struct map seen = {0}, by_package = {0}, by_family = {0};
    module_entries all = {0};
    PUSH_ALL(a, all, roots);
    for (size_t i = 0; i < all.n; i++) {
        struct module_entry *entry = all.at[i];
        module_entries needs = needs_nearest(layout, entry);
        strs families = layout_families(layout, entry);
        EACH (need, needs)
            if (map_add(a, &seen, (*need)->node->hash))
                PUSH(a, all, *need);
        EACH (family, families)
            if (!take_name(a, &by_family, *family, entry, d))
                return false;
        if (!take_name(a, &by_package, entry->node->name, entry, d))
            return false;
    }
    return true;
}

static bool load(struct layout layout, nodes installs, struct module_effects *out, struct diag *d)
{
    struct module_settings settings = *layout.settings;
    module_entries roots = {0};
    if (!settings.given)
        modules_read_settings(layout.arena, layout.root, &settings);
    settings.hierarchical = false;
    layout.settings = &settings;
    EACH (install, installs) {
        struct module_entry *entry = layout_entry(&layout, *install);
        if (layout_problem(&layout, entry))
            return diag_fail(d, "%s", layout_problem(&layout, entry));
        PUSH(layout.arena, roots, entry);
    }
    *out = module_effects(&layout, roots);
    strs_extend(d->arena, &d->warnings, layout.warnings);
    return check_together(&layout, roots, d);
}

bool loading_here(struct store *store, const struct host *host, nodes installs,
                  struct module_effects *out, struct diag *d)
{
    struct arena *a = store->arena;
    return load((struct layout){.arena = a,
                                .root = store->root,
                                .settings = stack_modules_settings(a, host, store_profiles(store)),
                                .config = host->config,
                                .repos = host->repos},
                installs, out, d);
}

bool loading_changes(struct arena *a, const char *root, const struct config *config,
                     struct repos *repos, nodes installs, env_changes *out, struct diag *d)
{
    struct module_effects effects = {0};
    bool ok = load((struct layout){.arena = a,
                                   .root = root,
                                   .settings = &config->modules,
                                   .config = config,
                                   .repos = repos,
                                   .leaves_the_site = true},
                   installs, &effects, d);
    *out = effects.changes;
    return ok;
}
