#include "install/relink.h"

#include "graph/identity.h"
#include "install/derive.h"
#include "relink/judge.h"

static bool install_all(struct installer *in, nodes roots, struct diag *d)
{
    struct graph graph = graph_from_roots(in->arena, roots);
    return !install_in_use(in->arena, &graph, STATES_MISSING).n || install_graph(in, &graph, d);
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

static bool try_relinking(struct installer *in, struct succession *each, struct diag *d)
{
    struct arena *a = in->arena;
    struct attempt attempt = {.next = in->observer};
    const struct node *node = describe_relinked(in, each->replaced, each->successor);
    if (!install_all(in, node_closure(a, node, DEP_RUNTIME, 0), d))
        return false;
    if (node->here->state != NODE_INSTALLED &&
        (each->why_rebuilt = judge_files(a, each->replaced, node)))
        return true;
    in->observer = (struct observer){catch_failure, &attempt};
    bool ok = install_all(in, graph_from_root(a, node).roots, d);
    in->observer = attempt.next;
    if (ok)
        each->successor = node;
    if (ok || !attempt.failure || in->interrupted_by)
        return ok;
    const struct diag *failure = attempt.failure;
    each->why_rebuilt =
        str_fmt(a, "once it was relinked, %s%s%s", failure->message, failure->notes.n ? ": " : "",
                failure->notes.n ? failure->notes.at[0] : "");
    diag_clear(d);
    return true;
}

bool relink_successors(struct installer *in, successions list, struct diag *d)
{
    struct map substitutes = {0};
    nodes all = {0};
    EACH (each, list) {
        const char *planned = each->successor->hash;
        if (!derive_node(in->store, each->successor, &substitutes, &each->successor, d))
            return false;
        if (each->successor->here->state == NODE_TO_BUILD && !each->replaced->external) {
            each->why_rebuilt = judge_descriptions(in->arena, each->replaced, each->successor);
            if (!each->why_rebuilt && !try_relinking(in, each, d))
                return false;
        }
        map_put(in->arena, &substitutes, planned, each->successor);
        PUSH(in->arena, all, each->successor);
    }
    return install_all(in, all, d);
}
