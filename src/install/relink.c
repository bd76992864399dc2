#include "install/relink.h"

#include "graph/identity.h"
#include "graph/remake.h"
#include "install/derive.h"
#include "relink/judge.h"

/* `*roots` get the nodes as they are installed. */
static bool install_all(struct installer *in, enum tenure hold, nodes *roots, struct diag *d)
{
    struct graph planned = graph_from_roots(in->arena, *roots);
    struct install_order order = {
        .graph = install_as_stored(in->store, &planned), .as_dependency = true, .hold = hold};
    bool ok =
        !install_in_use(in->arena, &order.graph, STATES_MISSING).n || install_graph(in, &order, d);
    *roots = order.graph.roots;
    return ok;
}

/* All that it was built with stays as it was, since that is the truth about its binaries. */
static const struct node *describe_relinked(struct installer *in, const struct node *install,
                                            const struct node *successor)
{
    struct node *node = node_copy(in->arena, successor);
    node->relinked_from = install->hash;
    node->built_with = install->built_with;
    node->deps = (edges){0};
    EACH (edge, successor->deps)
        if (edge->types & DEP_RUNTIME)
            PUSH(in->arena, node->deps,
                 {edge->node, edge->types & ~(unsigned)DEP_TEST, edge->virtuals});
    node->hash = identity_hash(in->arena, node);
    derive_place(in->store, node);
    return node;
}

/* A relink that fails is no error, but the reason for a build. */
struct attempt {
    struct observer next;
    const struct diag *failure;
};

static void catch_failure(void *context, const struct event *event)
{
    struct attempt *attempt = context;
    if (event->kind == EVENT_FAILED)
        attempt->failure = event->diag;
    observer_tell(attempt->next,
                  event->kind != EVENT_FAILED
                      ? *event
                      : (struct event){.kind = EVENT_ABANDONED, .node = event->node});
}

static bool try_relinking(struct installer *in, enum tenure hold, struct succession *each,
                          struct diag *d)
{
    struct arena *a = in->arena;
    struct attempt attempt = {.next = in->observer};
    const struct node *node = describe_relinked(in, each->replaced, each->successor);
    nodes needs = node_closure(a, node, DEP_RUNTIME, 0), own = graph_from_root(a, node).roots;
    if (!install_all(in, hold, &needs, d))
        return false;
    if (node->install.state != NODE_INSTALLED &&
        (each->why_rebuilt = judge_files(a, each->replaced, node)))
        return true;
    in->observer = (struct observer){catch_failure, &attempt};
    bool ok = install_all(in, hold, &own, d);
    in->observer = attempt.next;
    if (ok)
        each->successor = own.at[0];
    if (ok || !attempt.failure || in->interrupted_by)
        return ok;
    const struct diag *failure = attempt.failure;
    each->why_rebuilt =
        str_fmt(a, "once it was relinked, %s%s%s", failure->message, failure->notes.n ? ": " : "",
                failure->notes.n ? failure->notes.at[0] : "");
    diag_clear(d);
    return true;
}

/* What has another node below it than it was resolved with gets another hash. */
static const struct node *follow(struct remake *r, const struct node *node, const struct node *was)
{
    const struct node *derived =
        node == was || r->failed ? node : derive_node(r->context, node, r->diag);
    r->failed |= !derived;
    return derived ? derived : node;
}

bool relink_successors(struct installer *in, enum tenure hold, successions list, struct diag *d)
{
    struct remake following = {.arena = in->arena, .edit = follow, .context = in->store, .diag = d};
    nodes all = {0};
    EACH (each, list) {
        const char *planned = each->successor->hash;
        each->successor = remake_node(&following, each->successor);
        if (following.failed)
            return false;
        if (each->successor->install.state == NODE_TO_BUILD && !each->replaced->external) {
            each->why_rebuilt = judge_descriptions(in->arena, each->replaced, each->successor);
            if (!each->why_rebuilt && !try_relinking(in, hold, each, d))
                return false;
        }
        map_put(in->arena, &following.made, planned, each->successor);
        PUSH(in->arena, all, each->successor);
    }
    return install_all(in, hold, &all, d);
}
