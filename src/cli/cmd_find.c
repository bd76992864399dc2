/* The commands that look up installs: find and location. */
#include "cli/listing.h"
#include "cli/lookup.h"
#include "cli/output.h"
#include "cli/session.h"
#include "install/victims.h"

static bool of_stack(struct session *s, nodes *out)
{
    const struct want *want;
    nodes roots = {0};
    strs hashes = {0};
    if (!lookup_stack_roots(s, &want, &roots))
        return false;
    strs_extend(s->arena, &hashes, want->installs);
    nodes named = graph_from_roots(s->arena, roots).all;
    EACH (node, named)
        PUSH(s->arena, hashes, (*node)->hash);
    *out = installs_below(&s->store, hashes);
    store_sort(*out);
    return true;
}

static bool find(struct session *s)
{
    struct spec query;
    nodes found = {0};
    if (!session_spec(s, &query) || (given(s, OPT_FILE) && !of_stack(s, &found)))
        return false;
    bool some = query.terms.n || given(s, OPT_FILE), quick = !some && !given(s, OPT_JSON);
    struct store outlines = store_outlines(&s->store), *store = quick ? &outlines : &s->store;
    if (!given(s, OPT_FILE))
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
        "It shows when each was installed, its size and who wants it. With specs, it lists the installs that fit one of them, and with -f a stack's. Externals are not listed.",
    .examples = "find\nfind ucx+verbs ^numactl\nfind %gcc@12 ^mpi\nfind -f stack.yaml",
    .options = OPT(JSON) | STACK_OPTIONS,
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = find,
};

static bool location(struct session *s)
{
    const struct node *node;
    if (!lookup_one(s, &node))
        return false;
    if (given(s, OPT_JSON))
        return print_json(s->arena, json_pack("{s:s, s:s, s:o}", "name", node->name, "hash",
                                              node->hash, "prefix", json_text(node->here->prefix)));
    puts(node->here->prefix);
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
