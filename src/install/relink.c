#include "install/relink.h"

#include "graph/identity.h"
#include "graph/remake.h"
#include "install/derive.h"
#include "relink/check.h"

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

/* What has another node below it than it was resolved with gets another hash. */
static const struct node *follow(struct remake *r, const struct node *node, const struct node *was)
{
    const struct node *derived =
        node == was || r->failed ? node : derive_node(r->context, node, r->diag);
    r->failed |= !derived;
    return derived ? derived : node;
}

/* A successor can be judged only once the new builds below it are there, but needs none of the
 * copies below it. So successors wait, and are installed together as late as can be. */
struct pass {
    struct installer *in;
    enum lifecycle meanwhile;
    struct relink_check *check;
    struct remake following;
    nodes waiting;
};

static bool install_waiting(struct pass *p, struct diag *d)
{
    struct graph planned = graph_from_roots(p->in->arena, p->waiting);
    struct install_order order = {.graph = install_as_stored(p->in->store, &planned),
                                  .as_dependency = true,
                                  .meanwhile = p->meanwhile};
    p->waiting = (nodes){0};
    return !install_in_use(p->in->arena, &order.graph, STATES_MISSING).n ||
           install_graph(p->in, &order, d);
}

static bool install_builds_below(struct pass *p, const struct node *install,
                                 const struct node *node, struct diag *d)
{
    struct arena scratch = {0};
    successions changes = relink_changes(&scratch, install, node);
    size_t before = p->waiting.n;
    EACH (each, changes)
        if (!relink_is_copy(each) && !store_get(p->in->store, each->successor->hash))
            PUSH(p->in->arena, p->waiting, each->successor);
    arena_free(&scratch);
    return p->waiting.n == before || install_waiting(p, d);
}

static const char *why_refused(const struct installer *in, const struct node *node)
{
    EACH (each, in->refusals->all)
        if (str_eq(each->node->hash, node->hash))
            return str_fmt(in->arena, "once it was copied, %s", each->why);
    return NULL;
}

static bool choose(struct pass *p, struct succession *each, struct diag *d)
{
    if (each->successor->install.state != NODE_TO_BUILD || each->replaced->external ||
        (each->why_rebuilt = relink_check_descriptions(p->check, each->replaced, each->successor)))
        return true;
    const struct node *node = describe_relinked(p->in, each->replaced, each->successor);
    if (node->install.state != NODE_INSTALLED && !(each->why_rebuilt = why_refused(p->in, node))) {
        if (!install_builds_below(p, each->replaced, node, d))
            return false;
        each->why_rebuilt = relink_check_files(p->check, each->replaced, node);
    }
    if (!each->why_rebuilt)
        each->successor = node;
    return true;
}

static bool run_pass(struct pass *p, successions list, nodes planned, struct diag *d)
{
    struct arena *a = p->in->arena;
    for (size_t i = 0; i < planned.n; i++) {
        struct succession *each = &list.at[i];
        each->successor = remake_node(&p->following, planned.at[i]);
        if (p->following.failed || !choose(p, each, d))
            return false;
        map_put(a, &p->following.made, planned.at[i]->hash, each->successor);
        PUSH(a, p->waiting, each->successor);
    }
    return install_waiting(p, d);
}

/* A copy that is refused becomes a build, and so all above it gets other hashes. */
bool relink_successors(struct installer *in, enum lifecycle meanwhile, successions list,
                       struct diag *d)
{
    struct relink_check check = {.arena = in->arena};
    struct refusals *refusals = in->refusals;
    nodes planned = {0};
    EACH (each, list) {
        PUSH(in->arena, planned, each->successor);
        map_put(in->arena, &in->origins, each->replaced->hash, each->replaced);
    }
    for (size_t seen = refusals->all.n;; seen = refusals->all.n) {
        struct pass pass = {
            .in = in,
            .meanwhile = meanwhile,
            .check = &check,
            .following = {.arena = in->arena, .edit = follow, .context = in->store, .diag = d}};
        if (run_pass(&pass, list, planned, d))
            return true;
        while (seen < refusals->all.n && refusals->all.at[seen].node->install.state != NODE_CACHED)
            seen++;
        if (!refusals->call_for_builds || seen < refusals->all.n)
            return false; /* what cannot be restored has to be resolved again */
        refusals->call_for_builds = false;
        diag_clear(d);
    }
}
