/* The commands that look up installs: find and location. */
#include "cli/lookup.h"
#include "cli/output.h"
#include "cli/print_installs.h"
#include "cli/session.h"
#include "store/lifecycle.h"

static bool of_stack(struct session *s, nodes *out)
{
    const struct profile *stack;
    nodes roots = {0};
    strs hashes = {0};
    if (!lookup_stack_roots(s, &stack, &roots))
        return false;
    if (stack)
        strs_extend(s->arena, &hashes,
                    hashes_with(s->arena, roots_all(s->arena, stack->roots),
                                given(s, OPT_FILE) || !profile_is_live(stack)
                                    ? hashes_with(s->arena, stack->pending, stack->partial.builds)
                                    : (strs){0}));
    nodes named = graph_from_roots(s->arena, roots).all;
    EACH (node, named)
        PUSH(s->arena, hashes, (*node)->hash);
    nodes all = reach_of(&s->store, hashes, true).installs;
    EACH (node, all)
        if (!(*node)->install.is_broken)
            PUSH(s->arena, *out, *node);
    store_sort(*out);
    return true;
}

static bool find(struct session *s)
{
    struct spec query;
    nodes found = {0};
    if (!session_spec(s, &query) || (names_a_stack(s) && !of_stack(s, &found)))
        return false;
    bool some = query.terms.n || names_a_stack(s), quick = !some && !given(s, OPT_JSON);
    struct store outlines = store_outlines(&s->store), *store = quick ? &outlines : &s->store;
    if (!names_a_stack(s))
        found = quick ? store_usable(store, NULL, false) : lookup_whole(s, &query);
    if (given(s, OPT_JSON)) {
        struct graph graph = graph_from_roots(s->arena, found);
        return print_json(s->arena, installs_to_json(store, &graph, s->diag));
    }
    print_installs(store, found, s->diag);
    store_close(&outlines);
    if (!found.n && is_terminal(stderr))
        fprintf(stderr, "no install in %s%s\n", s->root, some ? " fits" : "");
    return true;
}

const struct command CMD_FIND = {
    .name = "find",
    .arguments = "[SPEC...]",
    .summary = "List what is installed",
    .details =
        "It shows when each was installed, its size and who wants it. With specs, it lists the installs that fit one of them, and with -f or --stack a stack's. Externals are not listed.",
    .examples = "find\nfind ucx+verbs ^numactl\nfind %gcc@12 ^mpi\nfind -f stack.yaml",
    .options = OPT(JSON) | STACK_OPTIONS | OPT(STACK),
    .of_installs = true,
    .needs = NEEDS_TO_READ_STORE,
    .run = find,
};

static bool location(struct session *s)
{
    const struct node *node;
    if (!lookup_one(s, &node))
        return false;
    if (given(s, OPT_JSON))
        return print_json(s->arena,
                          json_pack("{s:s, s:s, s:o}", "name", node->name, "hash", node->hash,
                                    "prefix", json_text(node->install.prefix)));
    puts(node->install.prefix);
    return true;
}

const struct command CMD_LOCATION = {
    .name = "location",
    .arguments = "SPEC",
    .summary = "Print the prefix of an install",
    .details = "The spec has to fit exactly one.",
    .examples = "location ucx",
    .options = OPT(JSON),
    .least = 1,
    .of_installs = true,
    .of_host_copies = true,
    .needs = NEEDS_STORE,
    .run = location,
};
