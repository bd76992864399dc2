#include "manage/remove.h"

#include "manage/checkouts.h"
#include "manage/upkeep.h"
#include "modules/publish_change.h"
#include "store/lasting.h"
#include "store/lifecycle.h"
#include "store/profiles.h"
#include "store/record.h"
#include "store/root.h"
#include "util/fs.h"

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
    PUSH_ALL(a, roots, c.installs);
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
    if (stack)
        reach_each(c, stack->partial.builds, true, &its);
    EACH (profile, c->profiles->all)
        if (!owner_has_lapsed(c->arena, &(*profile)->owner))
            reach_each(c, profile_everything(c->arena, *profile), true,
                       *profile == stack ? &its : &kept);
    EACH (install, c->installs)
        if (!map_get(&its, (*install)->hash))
            reach(c, (*install)->hash, false, &kept);
    return all_but(c, &kept);
}

static bool check_no_dependents(nodes named, nodes victims, struct diag *d)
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

static bool check_no_views(struct chooser *c, nodes victims, struct diag *d)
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

static bool check_not_upstream(nodes named, struct diag *d)
{
    EACH (node, named)
        if ((*node)->install.upstream) {
            diag_fail(d, "%s is in the upstream %s, where only its owner removes anything",
                      node_id(d->arena, *node), (*node)->install.upstream);
            if ((*node)->install.requested)
                diag_hint(d, "`hpcpkg mark --dependency /%.*s` takes back this root's request",
                          SHORT_HASH, (*node)->hash);
            return false;
        }
    return true;
}

/* The installs that the removal takes: only this root's own, each before those that it needs.
 * Nothing up to here writes. */
static bool choose(struct store *store, const struct removal *removal, nodes *out, struct diag *d)
{
    const struct profiles *p;
    bool by_name = removal->kind == REMOVE_NAMED;
    if (!store_need_profiles(store, &p, d))
        return false;
    if (by_name && !check_not_upstream(removal->named, d))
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
    if (!by_name)
        return true;
    if (!removal->dependents && !check_no_dependents(removal->named, *out, d))
        return false;
    return check_no_views(&c, *out, d);
}

static void warn_of_survivors(struct store *store, const struct remover *r, struct diag *d)
{
    struct arena *a = d->arena;
    const struct profiles *p = store_profiles(store);
    const struct profile *stack = profiles_find(p, r->removal.stack);
    strs roots = hashes_with(a, hashes_of(a, r->removal.named),
                             stack ? roots_all(a, stack->roots) : (strs){0});
    roots = hashes_without(a, roots, hashes_of(a, r->removed));
    EACH (hash, roots) {
        const struct node *node = store_get(store, *hash);
        if (!node || node->install.upstream)
            continue;
        profile_list wanting = profiles_wanting(a, p, *hash);
        strs others = {0};
        EACH (each, wanting)
            if (*each != stack)
                PUSH(a, others, owner_text(a, &(*each)->owner));
        diag_warn(d, "%s stays, for %s", node_id(a, node),
                  others.n ? strs_phrase(a, others, "and", 3)
                           : "another install that needs it, or for another owner's rollback");
    }
    if (stack && stack->id == p->default_stack && profiles_named(a, p).n > 1)
        diag_warn(d, "no stack is the default once %s is gone; `hpcpkg stack default` names one",
                  stack->owner.name);
}

static void warn_of_views_out_of_sight(struct store *store, struct diag *d)
{
    EACH (each, store_profiles(store)->all) {
        const struct owner *view = &(*each)->owner;
        if (view->kind == OWNER_VIEW && profile_is_live(*each) && !fs_exists(view->path) &&
            !owner_has_lapsed(d->arena, view))
            diag_warn(d,
                      "the view %s is not to be seen from here, and keeps its installs; if it is "
                      "gone, run `hpcpkg view --remove` on it",
                      view->path);
    }
}

/* What was confirmed may since have come to be wanted, and other things to be unwanted. */
static bool keep_to_confirmed(struct arena *a, struct remover *r, nodes confirmed, struct diag *d)
{
    struct map allowed = nodes_by_hash(a, confirmed);
    nodes others = {0}, kept = {0};
    EACH (node, r->removed)
        if (!map_get(&allowed, (*node)->hash))
            PUSH(a, others, *node);
    if (others.n && r->removal.kind == REMOVE_NAMED)
        return diag_fail(d, "something new depends on these installs; run this command again");
    struct map staying = nodes_by_hash(a, graph_from_roots(a, others).all);
    EACH (node, r->removed)
        if (!map_get(&staying, (*node)->hash))
            PUSH(a, kept, *node);
    r->removed = kept;
    return true;
}

/* The stack is retired first, with all that is to go among its former roots: after a kill, nothing
 * else would lead a second run to what its roots needed. */
static bool retire_stack(void *context, struct store *store, struct profiles *p, struct diag *d)
{
    const struct remover *r = context;
    struct profile *stack = profiles_find(p, r->removal.stack);
    (void)store;
    (void)d;
    if (stack && (!stack->owner.is_retired || stack->pending.n || stack->partial.builds.n))
        profile_retire(p, stack, DEPARTURE_FORMER);
    if (stack)
        stack->former = hashes_with(p->arena, stack->former, hashes_of(p->arena, r->removed));
    return true;
}

/* A root that an upgrade replaced comes back when its successor is uninstalled. */
static void drop_roots(struct store *store, struct profiles *p, struct profile *profile, strs gone)
{
    struct arena *a = p->arena;
    strs roots = hashes_without(a, roots_all(a, profile->roots), gone), back = {0};
    profile_forget(a, profile, gone);
    if (roots.n == roots_count(profile->roots))
        return;
    EACH (hash, profile->former) {
        const char *successor = profiles_note(p, *hash)->successor;
        if (successor && hashes_have(gone, successor) && roots_have(profile->roots, successor) &&
            store_get(store, *hash))
            PUSH(a, back, *hash);
    }
    profile_advance(p, profile, hashes_with(a, roots, back), (replacements){0},
                    DEPARTURE_FORGOTTEN);
}

/* What was not confirmed stays former, or it would take a name again. */
static void drop_past(struct store *store, struct profiles *p, struct profile *profile)
{
    strs past = profile_past(p->arena, profile), spent = {0};
    EACH (hash, past)
        if (!store_present(store, *hash) ||
            profiles_note(p, *hash)->lifecycle == LIFECYCLE_IN_FORCE ||
            store_present(store, *hash)->install.upstream)
            PUSH(p->arena, spent, *hash);
    profile->former = hashes_without(p->arena, profile->former, spent);
    profile->undone = hashes_without(p->arena, profile->undone, spent);
}

static bool is_gone(struct store *store, strs gone, const char *hash)
{
    return hashes_have(gone, hash) || (!store->upstreams.away.n && !store_present(store, hash));
}

/* Forgets the installs that are gone. A note whose successor is gone gets that one's successor. */
static void drop_notes(struct store *store, struct profiles *p, strs gone)
{
    EACH (each, p->notes)
        for (size_t i = 0;
             (*each)->successor && is_gone(store, gone, (*each)->successor) && i < p->notes.n; i++)
            (*each)->successor = profiles_note(p, (*each)->successor)->successor;
    EACH (each, p->notes)
        if (is_gone(store, gone, (*each)->hash))
            **each = (struct note){.hash = (*each)->hash};
        else if (str_eq((*each)->successor, (*each)->hash))
            (*each)->successor = NULL;
}

static bool forget_removed(void *context, struct store *store, struct profiles *p, struct diag *d)
{
    const struct remover *r = context;
    struct arena *a = p->arena;
    struct profile *stack =
        r->removal.kind == REMOVE_STACK ? profiles_find(p, r->removal.stack) : NULL;
    strs gone = hashes_of(a, r->removed);
    (void)d;
    EACH (each, p->all) {
        if (profile_is_live(*each) && owner_has_lapsed(a, &(*each)->owner))
            profile_retire(p, *each, DEPARTURE_FORGOTTEN);
        drop_roots(store, p, *each, gone);
        (*each)->partial.builds =
            hashes_without(a, present_hashes(store, (*each)->partial.builds), gone);
        if (r->removal.replaced)
            drop_past(store, p, *each);
    }
    if (stack)
        stack->former = stack->undone = (strs){0};
    drop_notes(store, p, gone);
    p->is_unsettled = true;
    return true;
}

static bool decide_and_remove(struct publisher *pub, struct remover *r, nodes confirmed,
                              struct diag *d)
{
    enum removal_kind kind = r->removal.kind;
    if (!upkeep_trust_records(pub->store, kind == REMOVE_NAMED ? r->removal.named : (nodes){0},
                              d) ||
        !choose(pub->store, &r->removal, &r->removed, d))
        return false;
    if (r->confirm && !r->dry_run && !keep_to_confirmed(pub->arena, r, confirmed, d))
        return false;
    if (!r->confirm)
        lasting_warn_of_removal(pub->store, r->removed, d);
    if (kind == REMOVE_STACK)
        warn_of_survivors(pub->store, r, d);
    if (kind == REMOVE_UNWANTED)
        warn_of_views_out_of_sight(pub->store, d);
    if (r->dry_run)
        return true;
    if (!upkeep_mend_index(pub->store, d))
        return false;
    if (kind == REMOVE_STACK && !publish_change(pub, (struct profiles_edit){retire_stack, r}, d))
        return false;
    return publish_removal(pub, r->removed, (struct profiles_edit){forget_removed, r}, d);
}

bool remove_installs(struct publisher *pub, struct remover *r, struct diag *d)
{
    enum removal_kind kind = r->removal.kind;
    struct lock lock;
    nodes proposed = {0};
    r->removed = (nodes){0};
    /* The index is good enough to ask with, and to refuse by without a wait. */
    if ((r->confirm || kind == REMOVE_NAMED) && !choose(pub->store, &r->removal, &proposed, d))
        return false;
    if (!root_is_store(pub->arena, pub->store->root))
        return true;
    if (r->dry_run)
        return decide_and_remove(pub, r, proposed, d);
    if (r->confirm) {
        lasting_warn_of_removal(pub->store, proposed, d);
        if (proposed.n && !r->confirm(proposed, d))
            return false;
        if (!proposed.n && kind != REMOVE_STACK) /* a stack is retired even if nothing goes */
            return true;
    }
    bool ok =
        publisher_stay(pub, LOCK_EXCLUSIVE, &lock, d) && decide_and_remove(pub, r, proposed, d);
    if (ok)
        checkouts_prune(pub->store);
    publisher_leave(pub, &lock);
    return ok;
}
