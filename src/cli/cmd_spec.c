#include "cli/output.h"
#include "cli/print_graph.h"
#include "cli/print_installs.h"
#include "cli/session.h"

static bool run(struct session *s)
{
    struct graph graph;
    if (!session_resolve(s, &graph))
        return false;
    if (given(s, OPT_JSON))
        return print_json(s->arena, installs_to_json(&s->store, &graph, s->diag));
    print_spec_tree(s->arena, &graph);
    return true;
}

const struct command CMD_SPEC = {
    .name = "spec",
    .arguments = "SPEC...",
    .summary = "Show what a request resolves to",
    .details =
        "Each package is shown once, marked `build`, `installed`, `cached` or `external`, with its hash "
        "and any choices that are not its defaults.",
    .examples = "spec ucx+verbs~cuda\nspec --json ucx@1.18 ^numactl@2.0.16",
    .options = OPT(JSON) | OPT(FRESH) | STACK_OPTIONS | OPT(NO_CACHE),
    .least = 1,
    .needs = NEEDS_STORE,
    .run = run,
};
