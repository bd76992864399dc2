#include "manage/upgrade.h"

#include "export/view.h"
#include "install/relink.h"
#include "manage/checkouts.h"
#include "manage/deploy.h"
#include "modules/publish.h"
#include "modules/publish_change.h"
#include "store/lifecycle.h"
#include "store/profiles.h"

static bool replacements_of(struct store *store, successions list, replacements *out,
                            struct diag *d)
{
    EACH (each, list) {
        if (!store_get(store, each->successor->hash))
            return diag_fail(d, "%s is not installed, so no name was moved",
                             node_id(d->arena, each->successor));
        if (!each->successor->external && !str_eq(each->replaced->hash, each->successor->hash))
            PUSH(store->arena, *out, replacement_of(store, each->replaced, each->successor));
    }
    return true;
}

/* Gives an owner the generation that has the replacements `own`. For a stack, only those that it
 * has `reached` say what stands in for an install of its lock file. */
static void move_owner(struct profiles *p, struct profile *profile, replacements own,
                       replacements reached, replacements known)
{
    struct owner *owner = &profile->owner;
    if (owner->kind == OWNER_STACK)
        owner->ahead =
            replacements_then(p->arena, replacements_then(p->arena, owner->ahead, known), reached);
    strs roots = roots_after(p->arena, roots_all(p->arena, profile->roots), own);
    profile_allow_undo(p, profile, profile_advance(p, profile, roots, own, DEPARTURE_FORMER));
}

static bool is_as_planned(const struct profile *now, const struct profile *then, struct diag *d)
{
    if (now && now->moved == then->moved)
        return true;
    diag_fail(d, "another command has just changed what is in force");
    return deploy_note_nothing_moved(d);
}

bool upgrade_plans_hold(struct store *store, scopes all, struct diag *d)
{
    const struct profiles *p;
    store_forget(store);
    if (!store_need_profiles(store, &p, d))
        return false;
    EACH (scope, all)
        EACH (owner, scope->owners)
            if (!is_as_planned(profiles_find(p, (*owner)->owner), *owner, d))
                return false;
    return true;
}

/* The scope's first owner comes last, since it also answers for what no other reaches. */
static bool commit_part(struct store *store, struct profiles *p, const struct upgrade_part *part,
                        struct diag *d)
{
    struct arena *a = p->arena;
    profile_list owners = part->scope->owners;
    replacements all = {0};
    struct map taken = {0};
    strs successors = {0};
    if (!replacements_of(store, part->plan.successions, &all, d))
        return false;
    EACH (each, all)
        PUSH(a, successors, each->successor);
    deploy_release(store, p, successors);
    for (size_t i = all.n ? owners.n : 0; i-- > 0;) {
        struct profile *profile = profiles_find(p, owners.at[i]->owner);
        replacements own = {0}, reached = {0}, known = {0};
        if (!is_as_planned(profile, owners.at[i], d))
            return false;
        struct reach its = reach_of(store, roots_all(a, profile->roots), true);
        EACH (each, all) {
            if (map_get(&its.hashes, each->replaced))
                PUSH(a, reached, *each);
            else if (i > 0 || map_get(&taken, each->replaced))
                continue;
            map_add(a, &taken, each->replaced);
            PUSH(a, own, *each);
        }
        EACH (each, part->plan.known)
            if (map_get(&its.hashes, each->replaced->hash))
                PUSH(a, known, replacement_of(store, each->replaced, each->successor));
        if (own.n)
            move_owner(p, profile, own, reached, known);
    }
    return true;
}

static bool commit(void *context, struct store *store, struct profiles *p, struct diag *d)
{
    const upgrade_parts *parts = context;
    EACH (part, *parts)
        if (!commit_part(store, p, part, d))
            return false;
    return true;
}

static bool install_part(struct installer *in, struct upgrade_part *part, bool relink,
                         struct diag *d)
{
    struct installer *own = &part->installer;
    const struct profile *stack = part->scope->stack;
    if (stack) /* the root may only just have been migrated */
        checkouts_refresh(in->store, stack, d);
    bool is_unseen = stack && !profile_shares_names(store_profiles(in->store), stack);
    struct install_order order = {.graph = part->plan.graph,
                                  .as_dependency = true,
                                  .meanwhile = is_unseen ? LIFECYCLE_UNSEEN : LIFECYCLE_PENDING};
    own->publisher.is_in_store = true;
    own->observer = own->publisher.observer = in->observer;
    store_forget(own->store);
    bool ok = relink ? relink_successors(own, order.meanwhile, part->plan.successions, d)
                     : install_graph(own, &order, d);
    in->interrupted_by = own->interrupted_by;
    return ok || deploy_note_nothing_moved(d);
}

bool upgrade_carry_out(struct installer *in, upgrade_parts parts, bool relink, struct diag *d)
{
    struct publisher *pub = &in->publisher;
    struct lock lock = {0};
    size_t count = 0;
    EACH (part, parts)
        count += part->plan.successions.n;
    /* With nothing to do, a kill may still have left the last upgrade untidy. */
    bool ok = count ? publisher_stay(pub, LOCK_SHARED, &lock, d) : publish_settle(pub, d);
    EACH (part, parts)
        ok = ok && (!part->plan.successions.n || install_part(in, part, relink, d));
    ok = ok && (!count || publish_change(pub, (struct profiles_edit){commit, &parts}, d));
    publisher_leave(pub, &lock);
    if (ok)
        views_catch_up(pub, (nodes){0}, d);
    return ok;
}
