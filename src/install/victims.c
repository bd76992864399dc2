#include "install/victims.h"

#include "store/record.h"
#include "store/tenure.h"

struct chooser {
    struct arena *arena;
    struct store *store;
    struct wants *wants;
    const struct removal *removal;
    nodes installs;
    nodes in_order;       /* these with all that they need, each after its needs */
    struct map installed; /* the two lists, by hash */
    struct map described;
};

/* An install needs all that its record lists, also beyond a dependency that is gone. */
static struct chooser chooser_for(struct store *store)
{
    struct arena *a = store->arena;
    struct chooser c = {.arena = a, .store = store, .installs = store_installs(store, NULL, true)};
    nodes roots = {0};
    EACH (install, c.installs) {
        struct record record;
        if ((*install)->here->is_broken &&
            record_read(a, (*install)->here->prefix, &record, &(struct diag){.arena = a}))
            PUSH(a, roots, record.node);
    }
    EACH (install, c.installs)
        PUSH(a, roots, *install);
    c.in_order = graph_from_roots(a, roots).all;
    c.installed = nodes_by_hash(a, c.installs);
    c.described = nodes_by_hash(a, c.in_order);
    return c;
}

/* Adds the hash and all that it needs to a set, and with `tools` what built them. */
static void reach(struct chooser *c, const char *hash, bool tools, struct map *set)
{
    const struct node *node = map_get(&c->described, hash);
    node = node ? node : store_get(c->store, hash);
    if (!map_add(c->arena, set, hash) || !node)
        return;
    EACH (edge, node->deps)
        reach(c, edge->node->hash, tools, set);
    for (size_t i = 0; tools && i < node->built_with.n; i++)
        reach(c, node->built_with.at[i].node->hash, tools, set);
}

static void gather_below(struct store *store, const char *hash, struct map *seen, nodes *found)
{
    const struct node *node = map_add(store->arena, seen, hash) ? store_get(store, hash) : NULL;
    if (!node || node->external)
        return;
    PUSH(store->arena, *found, node);
    EACH (edge, node->deps)
        gather_below(store, edge->node->hash, seen, found);
    EACH (edge, node->built_with)
        gather_below(store, edge->node->hash, seen, found);
}

nodes installs_below(struct store *store, strs hashes)
{
    struct map seen = {0};
    nodes found = {0};
    EACH (hash, hashes)
        gather_below(store, *hash, &seen, &found);
    return found;
}

static struct map all_but(struct chooser *c, const struct map *kept)
{
    struct map rest = {0};
    EACH (install, c->installs)
        if (!map_get(kept, (*install)->hash))
            map_add(c->arena, &rest, (*install)->hash);
    return rest;
}

static struct map with_dependents(struct chooser *c)
{
    struct map chosen = nodes_by_hash(c->arena, c->removal->named);
    EACH (node, c->in_order)
        EACH (edge, (*node)->deps)
            if (map_get(&chosen, edge->node->hash))
                map_add(c->arena, &chosen, (*node)->hash);
    return chosen;
}

/* A stack or request that the upgrade did not reach has no successor, and so is left its install.
 * A request that is in no file was made before the upgrade. */
static bool has_moved_on(const struct want *want, const struct node *successor)
{
    return want->by.kind != WANTER_VIEW &&
           (!want->file || strs_has(want->installs, successor->hash) ||
            strs_has(want->dropped, successor->hash));
}

/* A stack drops its old installs before the names move, and a kill may come between the two. */
static bool is_dropped_too_soon(struct chooser *c, const struct node *install)
{
    const want_list *stacks = map_get(&c->wants->dropped_by, install->hash);
    for (size_t i = 0; stacks && i < stacks->n; i++)
        EACH (hash, stacks->at[i]->installs) {
            const struct node *wanted = store_get(c->store, *hash);
            if (wanted && tenure_of(c->store, wanted) == TENURE_PENDING)
                return true;
        }
    return false;
}

static void keep_if_wanted(struct chooser *c, const struct node *install, struct map *kept)
{
    want_list wanters = wants_of(c->wants, install->hash, install->here->requested);
    const struct node *successor = tenure_successor(c->store, install);
    bool stays = c->removal->replaced ? !successor && is_dropped_too_soon(c, install)
                                      : successor || map_get(&c->wants->dropped_by, install->hash);
    EACH (want, wanters)
        stays |= !successor || !has_moved_on(*want, successor);
    if (stays)
        reach(c, install->hash, false, kept);
    if (successor && (stays || wanters.n))
        reach(c, successor->hash, false, kept);
}

static struct map unwanted(struct chooser *c)
{
    struct map kept = {0};
    EACH (install, c->installs)
        keep_if_wanted(c, *install, &kept);
    return all_but(c, &kept);
}

static struct map of_stack_alone(struct chooser *c)
{
    const struct want *stack =
        wants_get(c->wants, (struct wanter){WANTER_STACK, c->removal->stack});
    struct map its = {0}, kept = {0};
    EACH (hash, stack->installs)
        reach(c, *hash, true, &its);
    EACH (hash, stack->dropped)
        reach(c, *hash, true, &its);
    EACH (node, c->removal->named)
        reach(c, (*node)->hash, true, &its);
    EACH (install, c->installs) {
        want_list wanters = wants_of(c->wants, (*install)->hash, (*install)->here->requested);
        EACH (want, wanters)
            if (*want != stack)
                reach(c, (*install)->hash, true, &kept);
    }
    EACH (install, c->installs)
        if (!map_get(&its, (*install)->hash))
            reach(c, (*install)->hash, false, &kept);
    return all_but(c, &kept);
}

static bool refuse_for_dependents(nodes named, nodes victims, struct diag *d)
{
    struct arena *a = d->arena;
    struct map is_named = nodes_by_hash(a, named);
    strs labels = {0}, others = {0};
    EACH (node, victims)
        if (!map_get(&is_named, (*node)->hash))
            PUSH(a, others, node_id(a, *node));
    if (!others.n)
        return true;
    EACH (node, named)
        PUSH(a, labels, node_label(a, *node));
    diag_fail(d, "other installs need %s", strs_phrase(a, labels, "or", 4));
    d->notes = others;
    return diag_hint(d, "--dependents removes them too");
}

static bool refuse_upstreams(nodes named, struct diag *d)
{
    EACH (node, named)
        if ((*node)->here->upstream) {
            diag_fail(d, "%s is in the upstream %s, where only its owner removes anything",
                      node_id(d->arena, *node), (*node)->here->upstream);
            return (*node)->here->requested &&
                   diag_hint(d, "`hpcpkg mark --dependency /%.*s` takes back this root's request",
                             SHORT_HASH, (*node)->hash);
        }
    return true;
}

bool victims_choose(struct store *store, struct wants *wants, const struct removal *removal,
                    nodes *out, struct diag *d)
{
    bool by_name = removal->kind == REMOVE_NAMED;
    if (by_name ? !refuse_upstreams(removal->named, d)
                : !upgrades_read(store, &(struct upgrades){0}, d))
        return false;
    struct chooser c = chooser_for(store);
    c.wants = wants;
    c.removal = removal;
    struct map chosen = by_name                         ? with_dependents(&c)
                        : removal->kind == REMOVE_STACK ? of_stack_alone(&c)
                                                        : unwanted(&c);
    *out = (nodes){0};
    for (size_t i = c.in_order.n; i-- > 0;) {
        const struct node *install = map_get(&c.installed, c.in_order.at[i]->hash);
        if (install && map_get(&chosen, install->hash))
            PUSH(c.arena, *out, install);
    }
    return !by_name || removal->dependents || refuse_for_dependents(removal->named, *out, d);
}
