#include "cli/output.h"
#include "cli/session.h"
#include "graph/json.h"

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    recipe_list list = {0};
    nodes all = {0};
    EACH (name, s->call.words) {
        const struct recipe *recipe = host_compiler_recipe(&s->host, *name);
        if (!recipe && !repos_need(&s->repos, *name, &recipe, s->diag))
            return false;
        PUSH(a, list, recipe);
    }
    if (!s->call.words.n)
        list = session_recipes(s);
    EACH (recipe, list) {
        nodes copies = {0};
        if (!host_externals(&s->host, *recipe, &copies, s->diag))
            return false;
        PUSH_ALL(a, all, copies);
        const char *advice = recipe_system_advice(a, *recipe);
        if (!copies.n && s->call.words.n)
            diag_warn(s->diag, "%s was not found%s%s", (*recipe)->name,
                      advice ? "; get it with " : "", str_or(advice, ""));
    }
    if (given(s, OPT_JSON)) {
        struct graph graph = graph_from_roots(a, all);
        return print_json(a, graph_to_json(a, &graph));
    }
    EACH (node, all)
        printf("%-32s %s%s\n", node_text(a, *node),
               str_or((*node)->install.program, (*node)->install.prefix),
               (*node)->today.declared_at.file ? "  (declared)" : "");
    return true;
}

const struct command CMD_EXTERNAL_FIND = {
    .name = "external find",
    .arguments = "[NAME...]",
    .summary = "List the host's own copies of packages",
    .details =
        "Each is shown with its version and variants. Nothing has to be saved: the resolver finds the same ones.",
    .examples = "external find\nexternal find rdma-core cuda",
    .options = OPT(JSON),
    .needs = NEEDS_RECIPES,
    .run = run,
};
