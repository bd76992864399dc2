#include "store/tenure.h"

#include "store/query.h"

/* An upgrade in this root may have replaced an upstream's install too. */
static const struct upgrades *history_for(struct store *store, const struct node *install)
{
    const struct upgrades *own = query_history(store, NULL);
    return upgrades_successor(own, install->hash) ? own
                                                  : query_history(store, install->here->upstream);
}

const struct node *tenure_successor(struct store *store, const struct node *install)
{
    return upgrades_successor(history_for(store, install), install->hash);
}

enum tenure tenure_of(struct store *store, const struct node *install)
{
    return upgrades_tenure(history_for(store, install), install->hash);
}

static unsigned rank(struct store *store, const struct node *install)
{
    return 2 * tenure_of(store, install) + (install->here->upstream != NULL);
}

nodes tenure_in_force(struct store *store, nodes installs)
{
    struct map best = {0};
    nodes kept = {0};
    if (installs.n < 2)
        return installs;
    EACH (node, installs) {
        const struct node *known = map_get(&best, (*node)->name);
        if (!known || rank(store, *node) < rank(store, known))
            map_put(store->arena, &best, (*node)->name, *node);
    }
    EACH (node, installs)
        if (rank(store, *node) == rank(store, map_get(&best, (*node)->name)))
            PUSH(store->arena, kept, *node);
    return kept;
}
