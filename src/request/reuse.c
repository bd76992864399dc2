#include "request/reuse.h"

#include "graph/drift.h"
#include "graph/prefix.h"
#include "host/advisories.h"
#include "host/changes.h"

static findings todays_findings(struct arena *a, const struct world *world, const struct node *node,
                                const struct recipe *recipe)
{
    if (!recipe->advisories.n)
        return (findings){0};
    strs site_args = config_package(world->config, node->name)->args;
    return advisories_affecting(a, drift_with_recipe(a, node, recipe, site_args));
}

size_t reuse_advisories(const struct world *world, const struct node *node,
                        const struct recipe *recipe)
{
    struct arena scratch = {0};
    size_t count = todays_findings(&scratch, world, node, recipe).n;
    arena_free(&scratch);
    return count;
}

static bool lacks_a_fix(findings open)
{
    EACH (found, open)
        if (found->patch)
            return true;
    return false;
}

bool reuse_has_lost_a_program(struct arena *a, const struct world *world, const struct node *node,
                              struct map *known)
{
    bool *has = map_get(known, node->hash), is_affected = false;
    if (has || node->install.state != NODE_INSTALLED)
        return has && *has;
    map_put(a, known, node->hash, has = NEW(a, bool));
    EACH (edge, node->deps) {
        if (edge->node->external)
            is_affected = is_affected ||
                          ((edge->types & DEP_RUN) && host_change_of(world->host, edge->node).was);
        else if (edge->types & DEP_RUNTIME)
            *has = *has || reuse_has_lost_a_program(a, world, edge->node, known);
    }
    return *has = *has || (is_affected && prefix_dead_program(a, node->install.prefix));
}

/* Where the recipe or its version is gone, no other build can be made. */
bool reuse_is_stale(const struct world *world, const struct node *node)
{
    bool is_reused = node->install.state == NODE_INSTALLED || node->install.state == NODE_CACHED;
    const struct recipe *recipe =
        world->renewed && is_reused ? repos_find_or_null(world->repos, node->name) : NULL;
    if (!recipe || node->working_tree || !recipe_release(recipe, node->version.text))
        return false;
    struct arena scratch = {0};
    strs site_args = config_package(world->config, node->name)->args;
    bool is_stale = (strs_has(*world->renewed, node->name) && drift_of(node, recipe, site_args)) ||
                    lacks_a_fix(todays_findings(&scratch, world, node, recipe));
    arena_free(&scratch);
    return is_stale;
}
