#include "graph/remake.h"

#include "graph/toolchain.h"

static const struct node *with_remade_dependencies(struct remake *r, const struct node *node)
{
    bool changed = false;
    EACH (edge, node->deps)
        changed |= remake_node(r, edge->node) != edge->node;
    if (!changed)
        return node;
    struct node *copy = node_copy(r->arena, node);
    copy->deps = (edges){0};
    EACH (edge, node->deps)
        PUSH(r->arena, copy->deps, {remake_node(r, edge->node), edge->types, edge->virtuals});
    copy->toolchain = toolchain_among(copy->toolchain, copy->deps);
    return copy;
}

const struct node *remake_node(struct remake *r, const struct node *node)
{
    const char *key = node_key(r->arena, node);
    const struct node *made = map_get(&r->made, key);
    if (!made)
        map_put(r->arena, &r->made, key,
                made = r->edit(r, with_remade_dependencies(r, node), node));
    return made;
}

nodes remake_nodes(struct remake *r, nodes list)
{
    nodes made = {0};
    EACH (node, list)
        PUSH(r->arena, made, remake_node(r, *node));
    return made;
}

struct graph remake_graph(struct remake *r, const struct graph *graph)
{
    return graph_from_roots(r->arena, remake_nodes(r, graph->roots));
}
