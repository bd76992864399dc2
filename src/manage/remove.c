#include "manage/remove.h"

#include "manage/upkeep.h"
#include "modules/switch.h"
#include "store/lasting.h"
#include "store/lifecycle.h"
#include "store/profiles.h"
#include "store/root.h"
#include "util/fs.h"

static bool choose(struct store *store, const struct removal *removal, nodes *out, struct diag *d)
{
    const struct profiles *p;
    return store_need_profiles(store, &p, d) && victims_choose(store, p, removal, out, d);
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

/* Once a root is gone, nothing else would lead a second run to what it needed. */
static bool retire_stack(void *context, struct store *store, struct profiles *p, struct diag *d)
{
    const struct remover *r = context;
    struct profile *stack = profiles_find(p, r->removal.stack);
    (void)store;
    (void)d;
    if (stack && (!stack->owner.is_retired || stack->pending.n))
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
    strs past = hashes_with(p->arena, profile->former, profile->undone), spent = {0};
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

/* A line of upgrades closes over the installs that leave it. */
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
    return r->dry_run ||
           (upkeep_mend_index(pub->store, d) &&
            (kind != REMOVE_STACK ||
             publish_change(pub, (struct profiles_edit){retire_stack, r}, d)) &&
            publish_removal(pub, r->removed, (struct profiles_edit){forget_removed, r}, d));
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
    if (r->confirm)
        lasting_warn_of_removal(pub->store, proposed, d);
    if (r->confirm && (proposed.n ? !r->confirm(proposed, d) : kind != REMOVE_STACK))
        return !proposed.n;
    bool ok =
        publisher_stay(pub, LOCK_EXCLUSIVE, &lock, d) && decide_and_remove(pub, r, proposed, d);
    publisher_leave(pub, &lock);
    return ok;
}
