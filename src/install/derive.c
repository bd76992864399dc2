#include "install/derive.h"

#include "graph/identity.h"
#include "graph/toolchain.h"

void derive_place_anew(struct store *store, const struct node *node)
{
    node->here->state = NODE_TO_BUILD;
    node->here->prefix = store_prefix_for(store, node);
    node->here->upstream = NULL;
    node->here->requested = false;
    node->here->installed_at = 0;
    node->here->owed = (strs){0};
}

void derive_place(struct store *store, const struct node *node)
{
    const struct node *stored = store_get(store, node->hash);
    if (stored)
        store_place_as(node, stored);
    else
        derive_place_anew(store, node);
}

bool derive_node(struct store *store, const struct node *node, struct map *substitutes,
                 const struct node **out, struct diag *d)
{
    struct arena *a = store->arena;
    bool changed = false;
    edges deps = {0};
    if ((*out = map_get(substitutes, node->hash)))
        return true;
    EACH (edge, node->deps) {
        PUSH(a, deps, *edge);
        if (!derive_node(store, edge->node, substitutes, &deps.at[deps.n - 1].node, d))
            return false;
        changed |= deps.at[deps.n - 1].node != edge->node;
    }
    *out = node;
    if (changed) {
        struct node *copy = node_copy(a, node);
        copy->deps = deps;
        copy->toolchain = toolchain_among(copy->toolchain, deps);
        if (!identity_assign(a, copy, d))
            return false;
        derive_place(store, copy);
        *out = copy;
    }
    map_put(a, substitutes, node->hash, *out);
    return true;
}
