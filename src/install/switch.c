#include "install/switch.h"

#include "install/publish.h"
#include "store/record.h"

#include <time.h>

/* The successors, and all that an install of them uses. */
static nodes successors_and_needs(struct arena *a, const successions *list)
{
    nodes roots = {0};
    EACH (each, *list)
        PUSH(a, roots, each->successor);
    struct graph graph = graph_from_roots(a, roots);
    return install_in_use(a, &graph, STATES_MISSING | STATE(INSTALLED));
}

static bool hold_missing(void *context, struct upgrades *history, struct diag *d)
{
    struct arena *a = history->store->arena;
    nodes coming = successors_and_needs(a, context);
    (void)d;
    EACH (node, coming)
        if (!store_get(history->store, (*node)->hash) && !map_get(&history->holds, (*node)->hash))
            PUSH(a, history->held, {.hash = (*node)->hash});
    return true;
}

bool switch_prepare(struct installer *in, successions list, struct diag *d)
{
    in->upgrading = true;
    return !list.n || publish_history(in, (struct history_edit){hold_missing, &list, false}, d);
}

/* Sets the marks that the upgrade gave, or takes them back. */
static bool mark(struct store *store, replacements list, bool requested, struct diag *d)
{
    struct index_change change = {0};
    EACH (each, list) {
        const struct node *node = store_get(store, each->successor);
        if (!each->marked || !node || node->here->upstream)
            continue;
        if (!record_set_requested(store->arena, node->here->prefix, requested, d))
            return false;
        PUSH(store->arena, change.recorded, node->here->prefix);
    }
    return !change.recorded.n || store_index(store, change, d);
}

static bool add_upgrade(void *context, struct upgrades *history, struct diag *d)
{
    const successions *list = context;
    struct store *store = history->store;
    struct arena *a = store->arena;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct upgrade upgrade = {.at = (double)now.tv_sec + (double)now.tv_nsec / 1e9};
    EACH (each, *list) {
        if (each->replaced->external || each->successor->external)
            continue;
        const struct node *old = store_get(store, each->replaced->hash),
                          *fresh = store_get(store, each->successor->hash);
        if (!fresh)
            return diag_fail(d, "%s is not installed, so no name was moved",
                             node_id(a, each->successor));
        if (old != fresh && upgrades_successor(history, each->replaced->hash) != fresh)
            PUSH(a, upgrade.replacements,
                 {.name = fresh->name,
                  .replaced = each->replaced->hash,
                  .successor = fresh->hash,
                  .replaced_version = each->replaced->version.text,
                  .successor_version = fresh->version.text,
                  .since = upgrades_seniority(history, each->replaced),
                  .marked =
                      (old ? old : each->replaced)->here->requested && !fresh->here->requested});
    }
    if (!upgrade.replacements.n)
        return true;
    upgrade.made = upgrades_release(history, successors_and_needs(a, list));
    PUSH(a, history->done, upgrade);
    return mark(store, upgrade.replacements, true, d);
}

bool switch_to_successors(struct installer *in, successions list, struct diag *d)
{
    return list.n ? publish_history(in, (struct history_edit){add_upgrade, &list, true}, d)
                  : publish_settle(in, d);
}

static bool last_upgrade(const struct upgrades *history, struct upgrade *out, struct diag *d)
{
    strs gone = {0};
    if (!history->done.n)
        return diag_fail(d, "there is no upgrade to roll back");
    *out = history->done.at[history->done.n - 1];
    EACH (each, out->replacements)
        if (!store_get(history->store, each->replaced) &&
            store_get(history->store, each->successor))
            PUSH(d->arena, gone, replacement_id(d->arena, each, false));
    if (!gone.n)
        return true;
    diag_fail(d, "the last upgrade cannot be rolled back, since what it replaced has been removed");
    d->notes = gone;
    return diag_hint(d, "install %s again first; the names move back together or not at all",
                     gone.n > 1 ? "these" : "it");
}

bool switch_last_upgrade(struct store *store, struct upgrade *out, struct diag *d)
{
    struct upgrades history;
    return upgrades_read(store, &history, d) && last_upgrade(&history, out, d);
}

/* What the upgrade made keeps its mark, so that it stays until `gc --replaced`. */
static replacements marks_to_take_back(struct arena *a, const struct upgrade *upgrade)
{
    replacements list = {0};
    EACH (each, upgrade->replacements)
        if (each->marked && !strs_has(upgrade->made, each->successor))
            PUSH(a, list, *each);
    return list;
}

static bool take_marks_back(void *context, struct upgrades *history, struct diag *d)
{
    return mark(history->store, *(const replacements *)context, false, d);
}

static bool undo_upgrade(void *context, struct upgrades *history, struct diag *d)
{
    struct arena *a = history->store->arena;
    struct upgrade last;
    struct map replaced = {0};
    if (!last_upgrade(history, &last, d))
        return false;
    if (last.at != ((const struct upgrade *)context)->at)
        return diag_fail(d, "another upgrade or rollback has just ended; run this command again");
    if (!wanting_pass_back(history->store, &last, d))
        return false;
    history->done.n--;
    /* The names move as if the marks were gone. Those stay until then, or `gc` could take an
     * install that is still in force. */
    replacements marks = marks_to_take_back(a, &last);
    EACH (each, marks)
        if (store_get(history->store, each->successor))
            store_get(history->store, each->successor)->here->requested = false;
    EACH (each, last.replacements)
        map_put(a, &replaced, each->successor, each->replaced);
    EACH (hash, last.made)
        PUSH(a, history->held, {*hash, true, map_get(&replaced, *hash)});
    return true;
}

bool switch_back(struct installer *in, const struct upgrade *last, struct diag *d)
{
    struct upgrade expected = *last;
    replacements marks = marks_to_take_back(in->arena, last);
    return publish_history(in, (struct history_edit){undo_upgrade, &expected, true}, d) &&
           (!marks.n ||
            publish_history(in, (struct history_edit){take_marks_back, &marks, false}, d));
}
