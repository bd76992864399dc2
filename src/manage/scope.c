#include "manage/scope.h"

#include "host/changes.h"
#include "store/lifecycle.h"

static bool has_a_say(const struct owner *stack)
{
    return stack->name || stack->settings || stack->settings_are_lost;
}

/* All that those of the roots reach which are in `among`. NULL has them all. */
static struct reach reach_among(struct store *store, strs roots, const struct map *among)
{
    strs kept = {0};
    EACH (root, roots)
        if (!among || map_get(among, *root))
            PUSH(store->arena, kept, *root);
    return reach_of(store, kept, true);
}

static struct map reached_by(struct store *store, profile_list owners, const struct map *among)
{
    strs roots = {0};
    EACH (each, owners)
        if ((*each)->owner.kind != OWNER_VIEW)
            strs_extend(store->arena, &roots, roots_all(store->arena, (*each)->roots));
    return reach_among(store, roots, among).hashes;
}

/* What the stack had earlier is its own, unless another owner has that in force. What a partial
 * install has brought belongs to the scope of that, until the stack has it in force. */
static struct map hashes_of_stack(struct store *store, const struct profile *stack, bool of_partial,
                                  const struct map *in_force, const struct map *among)
{
    struct arena *a = store->arena;
    struct map own = reach_among(store, roots_all(a, stack->roots), among).hashes, brought = {0};
    EACH (hash, stack->partial.builds)
        if (!map_get(&own, *hash))
            map_add(a, &brought, *hash);
    if (of_partial)
        return brought;
    nodes all = reach_among(store, profile_everything(a, stack), among).installs;
    EACH (node, all)
        if (!map_get(in_force, (*node)->hash) && !map_get(&brought, (*node)->hash))
            map_add(a, &own, (*node)->hash);
    return own;
}

static void take_from_rest(struct store *store, const struct profile *stack,
                           const struct scope *scope, const struct map *of_rest,
                           const struct map *among, struct scope *rest)
{
    struct arena *a = store->arena;
    nodes all =
        reach_among(store, hashes_with(a, profile_everything(a, stack), stack->partial.builds),
                    among)
            .installs;
    EACH (node, all)
        if (scope_has(scope, (*node)->hash) && !map_get(of_rest, (*node)->hash))
            map_add(a, &rest->hashes, (*node)->hash);
}

scopes scopes_of(struct store *store, const struct profiles *p, const struct profile *only,
                 nodes about)
{
    struct arena *a = store->arena;
    struct scope rest = {0};
    struct map in_force = {0}, of_rest = {0};
    profile_list stacks = profiles_configured(a, p);
    scopes all = {0};
    EACH (each, p->all)
        if ((*each)->owner.kind != OWNER_VIEW &&
            !(profile_is_live(*each) && has_a_say(&(*each)->owner)))
            PUSH(a, rest.owners, *each);
    EACH (each, stacks)
        if (has_a_say(&(*each)->owner) && (!only || (*each)->id == only->id))
            PUSH(a, all, {.stack = *each});
    const struct map *among = all.n && about.n ? store_at_or_above(store, about) : NULL;
    if (all.n) {
        in_force = reached_by(store, p->all, among);
        of_rest = reached_by(store, rest.owners, among);
    }
    EACH (scope, all) {
        struct profile *stack = p->all.at[scope->stack->id - 1];
        if (!scope_is_partial(scope))
            PUSH(a, scope->owners, stack);
        scope->hashes = hashes_of_stack(store, stack, scope_is_partial(scope), &in_force, among);
        take_from_rest(store, stack, scope, &of_rest, among, &rest);
    }
    if (!only)
        PUSH(a, all, rest);
    return all;
}

bool scope_is_partial(const struct scope *scope)
{
    return scope->stack && !profile_is_live(scope->stack);
}

bool scope_has(const struct scope *scope, const char *hash)
{
    return !map_get(&scope->hashes, hash) == !scope->stack;
}

findings judge_findings(struct arena *a, const struct judge *judge, const struct node *node)
{
    return (judge->scope ? advisories_of : advisories_from_elsewhere)(a, node);
}

const struct acceptance *judges_acceptance(judges all, nodes installs, const char *id)
{
    const struct acceptance *first = NULL;
    EACH (judge, all) {
        bool has_one = false;
        EACH (install, installs)
            has_one = has_one || (judge->scope && scope_has(judge->scope, (*install)->hash));
        if (!has_one)
            continue;
        const struct acceptance *its = acceptances_find(judge->world.config->accept, id);
        if (!its)
            return NULL;
        first = !first || strcmp(its->until, first->until) < 0 ? its : first;
    }
    return first;
}

nodes judge_needs(struct arena *a, const struct judge *judge, const struct node *install)
{
    nodes all = node_and_closure(a, install, DEP_RUNTIME), needs = {0};
    struct map seen = {0};
    EACH (node, all)
        EACH (edge, (*node)->deps) {
            const struct node *need = host_edge_today(judge->world.host, edge);
            if ((edge->types & DEP_RUNTIME) && map_add(a, &seen, need->hash))
                PUSH(a, needs, need);
        }
    return needs;
}
