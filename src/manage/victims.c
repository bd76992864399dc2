#include "manage/victims.h"

#include "store/lifecycle.h"
#include "store/record.h"

struct chooser {
    struct arena *arena;
    struct store *store;
    const struct profiles *profiles;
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
        if ((*install)->install.is_broken &&
            record_read(a, (*install)->install.prefix, &record, &(struct diag){.arena = a}))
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

static void reach_each(struct chooser *c, strs hashes, bool tools, struct map *set)
{
    EACH (hash, hashes)
        reach(c, *hash, tools, set);
}

/* What an owner has in force, and what it is in the middle of installing. */
static void reach_present(struct chooser *c, const struct profile *profile, bool tools,
                          struct map *set)
{
    if (owner_has_lapsed(c->arena, &profile->owner))
        return;
    reach_each(c, roots_all(c->arena, profile->roots), tools, set);
    reach_each(c, profile->pending, tools, set);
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

/* All that a rollback or a second run of an unfinished command would need. */
static void reach_past(struct chooser *c, struct map *kept)
{
    EACH (profile, c->profiles->all) {
        reach_each(c, (*profile)->former, false, kept);
        reach_each(c, (*profile)->undone, false, kept);
    }
    EACH (install, c->installs) {
        const struct node *successor = lifecycle_successor(c->store, *install);
        if (successor || lifecycle_of(c->store, *install) == LIFECYCLE_PENDING)
            reach(c, (*install)->hash, false, kept);
        if (successor)
            reach(c, successor->hash, false, kept);
    }
}

static struct map unwanted(struct chooser *c)
{
    struct map kept = {0};
    EACH (profile, c->profiles->all)
        reach_present(c, *profile, false, &kept);
    if (!c->removal->replaced)
        reach_past(c, &kept);
    return all_but(c, &kept);
}

static struct map of_stack_alone(struct chooser *c)
{
    const struct profile *stack = profiles_find(c->profiles, c->removal->stack);
    struct map its = {0}, kept = {0};
    EACH (node, c->removal->named)
        reach(c, (*node)->hash, true, &its);
    EACH (profile, c->profiles->all)
        if (!owner_has_lapsed(c->arena, &(*profile)->owner))
            reach_each(c, profile_everything(c->arena, *profile), true,
                       *profile == stack ? &its : &kept);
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

static bool refuse_for_views(struct chooser *c, nodes victims, struct diag *d)
{
    EACH (view, c->profiles->all) {
        struct map linked = {0};
        if ((*view)->owner.kind == OWNER_VIEW)
            reach_present(c, *view, false, &linked);
        EACH (node, victims)
            if (map_get(&linked, (*node)->hash)) {
                diag_fail(d, "the view %s links to %s", (*view)->owner.path,
                          node_id(d->arena, *node));
                return diag_hint(d,
                                 "make the view anew without it, or run `hpcpkg view --remove %s`",
                                 str_shell_word(d->arena, (*view)->owner.path));
            }
    }
    return true;
}

static bool refuse_upstreams(nodes named, struct diag *d)
{
    EACH (node, named)
        if ((*node)->install.upstream) {
            diag_fail(d, "%s is in the upstream %s, where only its owner removes anything",
                      node_id(d->arena, *node), (*node)->install.upstream);
            return (*node)->install.requested &&
                   diag_hint(d, "`hpcpkg mark --dependency /%.*s` takes back this root's request",
                             SHORT_HASH, (*node)->hash);
        }
    return true;
}

bool victims_choose(struct store *store, const struct profiles *p, const struct removal *removal,
                    nodes *out, struct diag *d)
{
    bool by_name = removal->kind == REMOVE_NAMED;
    if (by_name && !refuse_upstreams(removal->named, d))
        return false;
    struct chooser c = chooser_for(store);
    c.profiles = p;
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
    return !by_name || ((removal->dependents || refuse_for_dependents(removal->named, *out, d)) &&
                        refuse_for_views(&c, *out, d));
}
