#include "request/reuse.h"

#include "graph/drift.h"
#include "host/advisories.h"

const struct node *reuse_working_tree(struct store *store, const struct node *node,
                                      struct map *known)
{
    const struct node **answer = map_get(known, node->hash);
    if (answer)
        return *answer;
    map_put(store->arena, known, node->hash, answer = NEW(store->arena, const struct node *));
    *answer = node->working_tree ? node : NULL;
    EACH (edge, node->deps)
        *answer = *answer ? *answer : reuse_working_tree(store, edge->node, known);
    EACH (edge, node->built_with)
        *answer = *answer || !edge->node->working_tree ? *answer : edge->node;
    return *answer;
}

bool reuse_is_affected(const struct world *world, const struct node *node,
                       const struct recipe *recipe)
{
    if (!recipe->advisories.n)
        return false;
    struct arena scratch = {0};
    const struct node *copy = node_copy(&scratch, node);
    copy->here->recipe = recipe;
    copy->here->archive = drift_find_archive(node, recipe);
    copy->here->site_args = config_package(world->config, node->name)->args;
    bool affected = advisories_affecting(&scratch, copy).n;
    arena_free(&scratch);
    return affected;
}
