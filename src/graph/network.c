#include "graph/network.h"

#include "graph/match.h"

bool node_wants_network(const struct node *node)
{
    const struct recipe *recipe = node->today.recipe;
    return recipe && recipe->build.network && node_holds(node, recipe->build.network_when);
}
