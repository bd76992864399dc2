#include "cli/output.h"
#include "cli/print_graph.h"
#include "cli/session.h"
#include "graph/json.h"

static bool run(struct session *s)
{
    struct graph graph;
    if (!session_resolve(s, &graph))
        return false;
    if (given(s, OPT_JSON))
        return print_json(s->arena, graph_to_json(s->arena, &graph));
    if (given(s, OPT_DOT))
        print_dot(s->arena, &graph);
    else
        print_edge_tree(s->arena, &graph);
    return true;
}

const struct command CMD_GRAPH = {
    .name = "graph",
    .arguments = "SPEC...",
    .summary = "Draw the dependency graph of a request",
    .details = "Every edge is shown with its types. `...` marks a package whose dependencies are "
               "drawn elsewhere.",
    .examples = "graph ucx\ngraph --dot ucx",
    .options = OPT(JSON) | OPT(FRESH) | STACK_OPTIONS | OPT(DOT),
    .least = 1,
    .needs = NEEDS_STORE,
    .run = run,
};
