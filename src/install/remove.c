#include "install/remove.h"

#include "install/mark.h"
#include "install/publish.h"
#include "install/upkeep.h"
#include "store/root.h"

static struct want *stack_of(struct wants *wants, const struct removal *removal)
{
    return wants_get(wants, (struct wanter){WANTER_STACK, removal->stack});
}

/* Who wants an install has no bearing on one that is named. */
static bool choose(struct store *store, const struct removal *removal, struct wants *wants,
                   nodes *out, struct diag *d)
{
    bool by_name = removal->kind == REMOVE_NAMED;
    return (wants_read(store->arena, store->root, wants,
                       by_name ? &(struct diag){.arena = store->arena} : d) ||
            by_name) &&
           victims_choose(store, wants, removal, out, d);
}

static void warn_of_views(struct wants *wants, nodes victims, struct diag *d)
{
    EACH (node, victims) {
        want_list wanters = wants_of(wants, (*node)->hash, false);
        EACH (want, wanters)
            if ((*want)->by.kind == WANTER_VIEW)
                diag_warn(d, "the view %s links to %s", (*want)->by.path, node_id(d->arena, *node));
    }
}

static void warn_of_survivors(struct store *store, struct wants *wants, const struct remover *r,
                              struct diag *d)
{
    struct arena *a = d->arena;
    const struct want *stack = stack_of(wants, &r->removal);
    struct map told = nodes_by_hash(a, r->removed);
    strs roots = {0};
    strs_extend(a, &roots, stack->installs);
    EACH (node, r->removal.named)
        PUSH(a, roots, (*node)->hash);
    EACH (hash, roots) {
        const struct node *node = map_add(a, &told, *hash) ? store_get(store, *hash) : NULL;
        if (!node || node->external || node->here->upstream)
            continue;
        want_list wanters = wants_of(wants, *hash, node->here->requested);
        strs others = {0};
        EACH (want, wanters)
            if (*want != stack)
                PUSH(a, others, wanter_text(a, (*want)->by));
        diag_warn(d, "%s stays, for %s", node_id(a, node),
                  others.n ? strs_phrase(a, others, "and", 3) : "another install that needs it");
    }
}

static void warn(struct store *store, struct wants *wants, const struct remover *r, struct diag *d)
{
    warn_of_views(wants, r->removed, d);
    if (r->removal.kind == REMOVE_STACK)
        warn_of_survivors(store, wants, r, d);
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
static bool note_leaving(struct wants *wants, const struct remover *r, struct diag *d)
{
    strs hashes = {0};
    if (r->removal.kind != REMOVE_STACK)
        return true;
    EACH (node, r->removed)
        PUSH(wants->arena, hashes, (*node)->hash);
    want_add(wants, stack_of(wants, &r->removal), hashes);
    return wants_write(wants, d);
}

/* A view goes on wanting what it links to, in case that is installed again. */
static bool forget_removed(struct installer *in, struct wants *wants, const struct remover *r,
                           struct diag *d)
{
    struct map gone = nodes_by_hash(in->arena, r->removed);
    EACH (want, wants->all)
        if ((*want)->by.kind != WANTER_VIEW)
            want_forget(*want, &gone);
    if (r->removal.kind == REMOVE_UNWANTED)
        wants_drop_lapsed(wants);
    if (r->removal.kind != REMOVE_STACK)
        return wants_write(wants, d);
    struct want *stack = stack_of(wants, &r->removal);
    strs rest = {0};
    strs_extend(in->arena, &rest, stack->installs);
    strs_extend(in->arena, &rest, stack->dropped);
    return mark_withdraw(in, wants, stack, rest, d);
}

static bool decide_and_remove(struct installer *in, struct remover *r, nodes confirmed,
                              struct diag *d)
{
    struct wants wants;
    if (!upkeep_trust_records(in->store,
                              r->removal.kind == REMOVE_NAMED ? r->removal.named : (nodes){0}, d) ||
        !choose(in->store, &r->removal, &wants, &r->removed, d))
        return false;
    if (r->confirm && !r->dry_run && !keep_to_confirmed(in->arena, r, confirmed, d))
        return false;
    warn(in->store, &wants, r, d);
    return r->dry_run || (upkeep_mend_index(in->store, d) && note_leaving(&wants, r, d) &&
                          (!r->removed.n || publish_removal(in, r->removed, d)) &&
                          forget_removed(in, &wants, r, d));
}

bool remove_installs(struct installer *in, struct remover *r, struct diag *d)
{
    enum removal_kind kind = r->removal.kind;
    struct lock lock;
    nodes proposed = {0};
    r->removed = (nodes){0};
    /* The index is good enough to ask with, and to refuse by without a wait. */
    if ((r->confirm || kind == REMOVE_NAMED) &&
        !choose(in->store, &r->removal, &(struct wants){0}, &proposed, d))
        return false;
    if (!root_is_store(in->arena, in->store->root))
        return true;
    if (r->dry_run)
        return decide_and_remove(in, r, proposed, d);
    if (r->confirm && (proposed.n ? !r->confirm(proposed, d) : kind != REMOVE_STACK))
        return !proposed.n;
    bool ok =
        install_enter_store(in, LOCK_EXCLUSIVE, &lock, d) && decide_and_remove(in, r, proposed, d);
    lock_release(&lock);
    return ok;
}
