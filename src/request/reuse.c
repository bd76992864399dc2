#include "request/reuse.h"

#include "graph/drift.h"
#include "host/advisories.h"

size_t reuse_advisories(const struct world *world, const struct node *node,
                        const struct recipe *recipe)
{
    if (!recipe->advisories.n)
        return 0;
    struct arena scratch = {0};
    strs site_args = config_package(world->config, node->name)->args;
    const struct node *copy = drift_with_recipe(&scratch, node, recipe, site_args);
    size_t count = advisories_affecting(&scratch, copy).n;
    arena_free(&scratch);
    return count;
}
