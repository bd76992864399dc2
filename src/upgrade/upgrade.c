#include "upgrade/upgrade.h"

#include "graph/diff.h"
#include "install/relink.h"
#include "install/switch.h"
#include "store/wanting.h"

static bool note_nothing_moved(struct diag *d)
{
    return diag_note(d, "no name has moved; the same command goes on from here");
}

static bool pass_on_wants(struct installer *in, successions list, struct diag *d)
{
    struct lock lock;
    bool ok = install_enter_store(in, LOCK_SHARED, &lock, d) && wanting_pass_on(in->store, list, d);
    lock_release(&lock);
    return ok;
}

bool upgrade_carry_out(struct installer *in, struct upgrade_plan *plan, bool relink, struct diag *d)
{
    successions list = plan->successions;
    in->as_dependency = true;
    if (!list.n) /* a kill may have left the last switch untidy */
        return switch_to_successors(in, list, d);
    if (!(relink ? relink_successors(in, list, d)
                 : switch_prepare(in, list, d) && install_graph(in, &plan->graph, d)))
        return note_nothing_moved(d);
    return pass_on_wants(in, list, d) && switch_to_successors(in, list, d);
}

static struct graph builds_not_in(struct arena *a, nodes list, nodes others)
{
    struct map theirs = nodes_by_hash(a, others);
    struct graph rest = {0};
    EACH (node, list)
        if (!(*node)->external && !(*node)->here->upstream && !map_get(&theirs, (*node)->hash))
            PUSH(a, rest.all, *node);
    return rest;
}

static void add_leaving(const struct upgrades *history, strs hashes, const struct map *staying,
                        nodes *out)
{
    EACH (hash, hashes) {
        const struct node *node = upgrades_tenure(history, *hash) == TENURE_REPLACED
                                      ? upgrades_successor(history, *hash)
                                      : store_get(history->store, *hash);
        if (node && !map_get(staying, *hash) && !map_get(staying, node->hash) &&
            upgrades_tenure(history, node->hash) == TENURE_CURRENT)
            PUSH(history->store->arena, *out, node);
    }
}

/* The roots that leave are compared with those that come. After a failure, a kill or a rollback the
 * stack wants the new ones already, and they are known by not being in force. */
static bool find_successions(struct installer *in, const struct graph *graph, successions *out,
                             struct diag *d)
{
    struct arena *a = in->arena;
    struct upgrades history;
    struct wants wants;
    struct map views = {0}, staying = nodes_by_hash(a, graph->roots);
    nodes leaving = {0}, coming = {0}, all = {0};
    bool resumed = false;
    wants_read(a, in->store->root, &wants, &(struct diag){.arena = a});
    const struct want *had = wants_get(&wants, in->wanter);
    *out = (successions){0};
    if (!had->installs.n)
        return true;
    if (!upgrades_read(in->store, &history, d))
        return false;
    EACH (root, graph->roots) {
        bool held = upgrades_tenure(&history, (*root)->hash) >= TENURE_ROLLED_BACK;
        PUSH(a, all, node_as_built(a, *root, NODE_LOCKED, &views));
        /* A lock that has yet to catch up with an `upgrade` must not undo it. */
        bool behind = !held && upgrades_successor(&history, (*root)->hash) &&
                      !strs_has(had->dropped, (*root)->hash);
        if (held || !(behind || strs_has(had->installs, (*root)->hash)))
            PUSH(a, coming, all.at[all.n - 1]);
        resumed |= held;
    }
    add_leaving(&history, had->installs, &staying, &leaving);
    add_leaving(&history, resumed ? had->dropped : (strs){0}, &staying, &leaving);
    nodes old = graph_from_roots(a, leaving).all;
    struct graph before = builds_not_in(a, old, graph_from_roots(a, all).all),
                 after = builds_not_in(a, graph_from_roots(a, coming).all, old);
    differences list = graph_diff(a, &before, &after);
    struct map whole = nodes_by_hash(a, graph->all);
    EACH (each, list)
        if (each->before && each->after)
            PUSH(a, *out, {each->before, map_get(&whole, each->after->hash), NULL});
    return true;
}

bool upgrade_stack(struct installer *in, const struct graph *graph, struct diag *d)
{
    successions list;
    if (!find_successions(in, graph, &list, d))
        return false;
    if (!list.n)
        return install_graph(in, graph, d) && switch_to_successors(in, list, d);
    if (!switch_prepare(in, list, d) || !install_graph(in, graph, d))
        return note_nothing_moved(d);
    if (!switch_to_successors(in, list, d))
        return false;
    observer_notice(in->observer,
                    str_fmt(in->arena, "this replaced %zu install%s; `hpcpkg rollback` undoes it",
                            list.n, plural(list.n)));
    return true;
}
