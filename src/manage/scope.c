#include "manage/scope.h"

#include "host/changes.h"
#include "store/lifecycle.h"

static bool stands_apart(const struct profile *profile)
{
    const struct owner *owner = &profile->owner;
    return owner->kind == OWNER_STACK && profile_is_live(profile) &&
           (owner->name || owner->settings || owner->settings_are_lost);
}

static struct map reached_by(struct store *store, profile_list owners)
{
    strs roots = {0};
    EACH (each, owners)
        if ((*each)->owner.kind != OWNER_VIEW)
            strs_extend(store->arena, &roots, roots_all(store->arena, (*each)->roots));
    return reach_of(store, roots, true).hashes;
}

/* What the stack had earlier is its own, unless another owner has that in force. */
static struct scope scope_of_stack(struct store *store, struct profile *stack,
                                   const struct map *in_force, struct scope *rest,
                                   const struct map *of_rest)
{
    struct arena *a = store->arena;
    struct scope scope = {.stack = stack,
                          .hashes = reach_of(store, roots_all(a, stack->roots), true).hashes};
    nodes all = reach_of(store, profile_everything(a, stack), true).installs;
    PUSH(a, scope.owners, stack);
    EACH (node, all) {
        if (!map_get(in_force, (*node)->hash))
            map_add(a, &scope.hashes, (*node)->hash);
        if (scope_has(&scope, (*node)->hash) && !map_get(of_rest, (*node)->hash))
            map_add(a, &rest->hashes, (*node)->hash);
    }
    return scope;
}

scopes scopes_of(struct store *store, const struct profiles *p, const struct profile *only)
{
    struct arena *a = store->arena;
    struct scope rest = {0};
    struct map in_force = {0}, of_rest = {0};
    profile_list apart = {0};
    scopes all = {0};
    EACH (each, p->all)
        if (stands_apart(*each))
            PUSH(a, apart, *each);
        else if ((*each)->owner.kind != OWNER_VIEW)
            PUSH(a, rest.owners, *each);
    if (apart.n) {
        in_force = reached_by(store, p->all);
        of_rest = reached_by(store, rest.owners);
    }
    EACH (stack, apart)
        if (!only || (*stack)->id == only->id)
            PUSH(a, all, scope_of_stack(store, *stack, &in_force, &rest, &of_rest));
    if (!only)
        PUSH(a, all, rest);
    return all;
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
