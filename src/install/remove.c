#include "install/remove.h"

#include "install/publish.h"
#include "install/upkeep.h"
#include "store/record.h"
#include "store/root.h"
#include "store/wants.h"

static struct map by_hash(struct arena *a, nodes list)
{
    struct map map = {0};
    EACH (node, list)
        map_put(a, &map, (*node)->hash, *node);
    return map;
}

/* An install needs all that its record lists, also beyond a dependency that is gone. */
static nodes needs_in_order(struct store *store, nodes installs)
{
    struct arena *a = store->arena;
    nodes roots = {0};
    EACH (install, installs) {
        struct record record;
        bool fuller = !store_get(store, (*install)->hash) &&
                      record_read(a, (*install)->here->prefix, &record, &(struct diag){.arena = a});
        PUSH(a, roots, fuller ? record.node : *install);
    }
    return graph_from_roots(a, roots).all;
}

static struct map with_dependents(struct arena *a, nodes named, nodes in_order)
{
    struct map chosen = by_hash(a, named);
    EACH (node, in_order)
        EACH (edge, (*node)->deps)
            if (map_get(&chosen, edge->node->hash))
                map_add(a, &chosen, (*node)->hash);
    return chosen;
}

static struct map unwanted(struct store *store, struct wants *wants, nodes installs)
{
    struct arena *a = store->arena;
    struct map chosen = {0};
    nodes requested = {0};
    EACH (install, installs)
        if ((*install)->here->requested || wants_of(wants, (*install)->hash, false).n)
            PUSH(a, requested, *install);
    struct map wanted = by_hash(a, needs_in_order(store, requested));
    EACH (install, installs)
        if (!map_get(&wanted, (*install)->hash))
            map_add(a, &chosen, (*install)->hash);
    return chosen;
}

static bool refuse_for_dependents(nodes named, nodes victims, struct diag *d)
{
    struct arena *a = d->arena;
    struct map is_named = by_hash(a, named);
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

static bool choose(struct store *store, struct removal removal, nodes *out, struct diag *d)
{
    struct arena *a = store->arena;
    struct wants wants;
    if (!wants_read(a, store->root, &wants, d))
        return false;
    nodes installs = store_installs(store, NULL, true), in_order = needs_in_order(store, installs);
    struct map installed = by_hash(a, installs),
               chosen = removal.named.n ? with_dependents(a, removal.named, in_order)
                                        : unwanted(store, &wants, installs);
    *out = (nodes){0};
    for (size_t i = in_order.n; i-- > 0;) {
        const struct node *install = map_get(&installed, in_order.at[i]->hash);
        if (install && map_get(&chosen, install->hash))
            PUSH(a, *out, install);
    }
    return !removal.named.n || removal.dependents || refuse_for_dependents(removal.named, *out, d);
}

/* What was confirmed may since have come to be wanted, and other things to be unwanted. */
static bool keep_to_confirmed(struct arena *a, struct removal removal, nodes confirmed,
                              nodes *victims, struct diag *d)
{
    struct map allowed = by_hash(a, confirmed);
    nodes others = {0}, kept = {0};
    EACH (node, *victims)
        if (!map_get(&allowed, (*node)->hash))
            PUSH(a, others, *node);
    if (others.n && removal.named.n)
        return diag_fail(d, "something new depends on these installs; run this command again");
    struct map staying = by_hash(a, graph_from_roots(a, others).all);
    EACH (node, *victims)
        if (!map_get(&staying, (*node)->hash))
            PUSH(a, kept, *node);
    *victims = kept;
    return true;
}

static bool remove_locked(struct installer *in, struct removal removal, nodes confirmed,
                          nodes *removed, struct diag *d)
{
    return upkeep_trust_records(in->store, removal.named, d) &&
           choose(in->store, removal, removed, d) &&
           (!removal.confirm || keep_to_confirmed(in->arena, removal, confirmed, removed, d)) &&
           upkeep_mend_index(in->store, d) && (!removed->n || publish_removal(in, *removed, d));
}

bool remove_installs(struct installer *in, struct removal removal, nodes *removed, struct diag *d)
{
    struct lock lock;
    *removed = (nodes){0};
    if (!root_is_store(in->arena, in->store->root))
        return true;
    /* The index is good enough to ask with, and to refuse by without a wait. */
    nodes proposed = {0};
    if ((removal.confirm || removal.named.n) && !choose(in->store, removal, &proposed, d))
        return false;
    if (removal.confirm && (!proposed.n || !removal.confirm(proposed, d)))
        return !proposed.n;
    bool ok = install_enter_store(in, LOCK_EXCLUSIVE, &lock, d) &&
              remove_locked(in, removal, proposed, removed, d);
    lock_release(&lock);
    return ok;
}
