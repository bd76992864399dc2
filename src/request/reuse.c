#include "request/reuse.h"

#include "graph/drift.h"
#include "host/advisories.h"

bool reuse_is_affected(const struct world *world, const struct node *node,
                       const struct recipe *recipe)
{
    if (!recipe->advisories.n)
        return false;
    struct arena scratch = {0};
    strs site_args = config_package(world->config, node->name)->args;
    const struct node *copy = drift_with_recipe(&scratch, node, recipe, site_args);
    bool affected = advisories_affecting(&scratch, copy).n;
    arena_free(&scratch);
    return affected;
}
