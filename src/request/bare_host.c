#include "request/bare_host.h"

static bool add_answer(struct arena *a, const struct world *world, const struct spec *request,
                       nodes *roots, struct diag *why)
{
    struct graph answer;
    if (!resolve(a, world, request, &answer, why))
        return false;
    PUSH_ALL(a, *roots, answer.roots);
    return true;
}

static bool builds(nodes all, const char *name)
{
    EACH (node, all)
        if (!(*node)->external && str_eq((*node)->name, name))
            return true;
    return false;
}

nodes bare_host_roots(struct arena *a, struct world world, spec_list requests,
                      const struct graph *graph, struct diag *d)
{
    nodes roots = {0};
    strs lacking = {0};
    PUSH_ALL(a, roots, graph->roots);
    EACH (node, graph->all) {
        if ((*node)->external && host_can_build(world.host, (*node)->today.recipe))
            strs_add_once(a, &lacking, (*node)->name);
        if ((*node)->external)
            continue;
        map_put(a, &world.keep.models, (*node)->name, *node);
        map_put(a, &world.keep.versions, (*node)->name, *node);
    }
    if (!lacking.n)
        return roots;
    bool all_resolve = true;
    world.terse = world.host->is_bare = true;
    EACH (request, requests)
        all_resolve &= add_answer(a, &world, request, &roots, &(struct diag){.arena = a});
    /* A request may name the very version that this host has, and that no recipe lists. And an
     * answer may do without a package only because that cannot be built. */
    nodes all = graph_from_roots(a, roots).all;
    for (size_t i = 0; i < lacking.n; i++) {
        if (all_resolve && builds(all, lacking.at[i]))
            continue;
        struct spec alone = {0};
        struct diag why = {.arena = a};
        PUSH(a, alone.terms, {.name = lacking.at[i]});
        if (!add_answer(a, &world, &alone, &roots, &why))
            diag_warn(d, "a host that lacks %s will not be able to build it: %s", lacking.at[i],
                      why.message);
    }
    world.host->is_bare = false;
    return roots;
}
