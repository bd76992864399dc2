#include "manage/renewal.h"

#include "graph/diff.h"
#include "graph/drift.h"
#include "profile/stack_settings.h"
#include "store/lifecycle.h"
#include "store/profiles.h"

struct renewer {
    struct arena *arena;
    struct store *store;
    struct map as_built, trees, in_graph;
    replacements found;
};

static bool is_renewed(const struct renewer *r, const struct edge *old, const struct edge *fresh)
{
    return str_eq(replacements_find(r->found, old->node->hash), fresh->node->hash);
}

/* A recipe may gain or lose a dependency, but another provider or another build of the same one is
 * a choice, and both builds stay. `*follows` says that one of them has been renewed. */
static bool has_same_needs(const struct renewer *r, const struct node *old,
                           const struct node *fresh, bool *follows)
{
    EACH (edge, old->deps) {
        const struct edge *now = NULL;
        EACH (each, fresh->deps)
            now = str_eq(each->node->name, edge->node->name) ? each : now;
        if (now ? !str_eq(now->node->hash, edge->node->hash) && !is_renewed(r, edge, now)
                : edge->virtuals.n > 0)
            return false;
        *follows |= now && is_renewed(r, edge, now);
    }
    return true;
}

/* A variant that only one of them has came or went with the recipe. */
static bool has_same_choices(struct renewer *r, const struct node *old, const struct node *fresh)
{
    changes list = node_changes(r->arena, old, fresh);
    EACH (change, list)
        if (change->aspect != ASPECT_RECIPE && change->aspect != ASPECT_SOURCE &&
            change->aspect != ASPECT_DEPENDENCY &&
            !(change->aspect == ASPECT_VARIANT && !(change->before && change->after)))
            return false;
    return true;
}

static bool renews(struct renewer *r, const struct node *old, const struct node *node)
{
    bool follows = false;
    if (map_get(&r->in_graph, old->hash) || !str_eq(old->version.text, node->version.text) ||
        lifecycle_for_short_names(r->store, old) != LIFECYCLE_IN_FORCE ||
        node_tree_build(r->arena, old, &r->trees) ||
        (old->install.upstream && !old->install.requested))
        return false;
    const struct node *fresh = node_as_built(r->arena, node, NODE_LOCKED, &r->as_built);
    return has_same_needs(r, old, fresh, &follows) && has_same_choices(r, old, fresh) &&
           (follows ||
            (node->today.recipe && !node->today.recipe_is_gone && !node->today.recipe_changed &&
             drift_of(old, node->today.recipe, node->today.site_args)));
}

/* A stack's own patches and `args` make its builds differ on purpose, so they keep their names. */
static void spare_configured_stacks(struct renewer *r)
{
    EACH (stack, store_profiles(r->store)->all) {
        const struct owner *owner = &(*stack)->owner;
        struct reach its = r->found.n && stack_settings_alters_builds(owner)
                               ? reach_of(r->store, roots_all(r->arena, (*stack)->roots), false)
                               : (struct reach){0};
        EACH (each, r->found)
            if (map_get(&its.hashes, each->replaced))
                each->since = 0;
    }
}

replacements renewals_in(struct store *store, const struct graph *graph)
{
    struct arena *a = store->arena;
    struct renewer r = {.arena = a, .store = store, .in_graph = nodes_by_hash(a, graph->all)};
    const struct profile *requests = profiles_requests(store_profiles(store));
    EACH (each, graph->all) {
        const struct node *node = *each;
        bool is_news = node->install.state != NODE_INSTALLED ||
                       lifecycle_for_short_names(store, node) != LIFECYCLE_IN_FORCE ||
                       (graph_has_root(graph, node) && !roots_have(requests->roots, node->hash));
        if (node->external || !is_news || node_tree_build(a, node, &r.trees))
            continue;
        nodes others = store_usable(store, node->name, false);
        EACH (old, others)
            if (!replacements_find(r.found, (*old)->hash) && renews(&r, *old, node))
                PUSH(a, r.found, replacement_of(store, *old, node));
    }
    spare_configured_stacks(&r);
    return r.found;
}
