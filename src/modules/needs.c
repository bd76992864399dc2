#include "modules/needs.h"

#include "modules/site_additions.h"

/* A module system takes longer for each module that is loaded already. docs/reference/modules.md
 * has this. */
enum { MOST_LOADED_ONE_BY_ONE = 24 };

/* A library is found through its RPATH. It needs more only if it reads variables of its own, or
 * comes with a launcher, as an MPI does. */
bool needs_edge(struct layout *layout, const struct edge *edge)
{
    struct module_entry *dependency = layout_entry(layout, edge->node);
    return (edge->types & DEP_RUN) || layout->settings->autoload_all ||
           layout_usage(layout, dependency)->env.n || site_additions(layout, dependency)->env.n ||
           layout_families(layout, dependency).n;
}

module_entries needs_nearest(struct layout *layout, struct module_entry *entry)
{
    if (entry->needs)
        return *entry->needs;
    struct arena *a = layout->arena;
    module_entries found = {0}, *needs = NEW(a, module_entries);
    EACH (edge, entry->node->deps) {
        if (!(edge->types & DEP_IN_USE))
            continue;
        struct module_entry *dependency = layout_entry(layout, edge->node);
        module_entries nearest = needs_edge(layout, edge)
                                     ? (module_entries){.at = &dependency, .n = 1}
                                     : needs_nearest(layout, dependency);
        PUSH_ALL(a, found, nearest);
    }
    EACH (need, found) {
        if ((*need)->last_needed_by != entry)
            PUSH(a, *needs, *need);
        (*need)->last_needed_by = entry;
    }
    entry->needs = needs;
    return *needs;
}

bool needs_are_many(struct arena *a, struct layout *layout, struct module_entry *entry)
{
    struct map seen = {0};
    module_entries all = {0};
    PUSH(a, all, entry);
    for (size_t i = 0; i < all.n && seen.n <= MOST_LOADED_ONE_BY_ONE; i++) {
        module_entries needs = needs_nearest(layout, all.at[i]);
        EACH (need, needs)
            if (map_add(a, &seen, (*need)->node->hash))
                PUSH(a, all, *need);
    }
    return seen.n > MOST_LOADED_ONE_BY_ONE && !layout->settings->autoload_all;
}
