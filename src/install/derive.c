#include "install/derive.h"

#include "graph/identity.h"
#include "graph/resources.h"

void derive_place_anew(struct store *store, struct node *node)
{
    struct install anew = {.state = NODE_TO_BUILD, .prefix = store_prefix_for(store, node)};
    memcpy(anew.programs, node->install.programs, sizeof anew.programs);
    node->install = anew;
}

void derive_place(struct store *store, struct node *node)
{
    const struct node *stored = store_get(store, node->hash);
    if (stored)
        store_place_as(node, stored);
    else
        derive_place_anew(store, node);
}

struct node *derive_node(struct store *store, const struct node *node, struct diag *d)
{
    struct node *copy = node_copy(store->arena, node);
    node_renew_urls(store->arena, copy);
    if (!identity_assign(store->arena, copy, d))
        return NULL;
    derive_place(store, copy);
    return copy;
}
