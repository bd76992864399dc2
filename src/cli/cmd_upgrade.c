#include "cli/ask.h"
#include "cli/output.h"
#include "cli/session.h"
#include "graph/diff.h"
#include "host/advisories.h"
#include "request/warnings.h"
#include "upgrade/upgrade.h"

static const char *succession_text(struct arena *a, const struct succession *each)
{
    struct map views = {0};
    changes list =
        node_changes(a, each->replaced, node_as_built(a, each->successor, NODE_LOCKED, &views));
    strs parts = {0};
    EACH (change, list)
        PUSH(a, parts,
             change->aspect == ASPECT_DEPENDENCY ? str_fmt(a, "^%s", change->name)
                                                 : change_text(a, change));
    if (!parts.n)
        PUSH(a, parts, "recipe");
    strs settled = advisories_settled(a, each->replaced, each->successor);
    if (settled.n)
        PUSH(a, parts, str_fmt(a, "fixes %s", strs_phrase(a, settled, "and", settled.n)));
    enum node_state state = each->successor->here->state;
    return str_fmt(a, "replace  %s by %s: %s%s", node_id(a, each->replaced),
                   node_id(a, each->successor), strs_join(a, parts, ", "),
                   state == NODE_TO_BUILD ? "" : str_fmt(a, " (%s)", node_state_name(state)));
}

/* What has to be installed for the successors, and replaces nothing. */
static nodes additions(struct arena *a, const struct upgrade_plan *plan)
{
    nodes missing = install_in_use(a, &plan->graph, STATES_MISSING), list = {0};
    EACH (node, missing)
        if (!graph_has_root(&plan->graph, *node))
            PUSH(a, list, *node);
    return list;
}

static void print_upgrade_plan(struct arena *a, FILE *to, const struct upgrade_plan *plan,
                               nodes added)
{
    EACH (each, plan->successions)
        fprintf(to, "%s\n", succession_text(a, each));
    EACH (node, added)
        fprintf(to, "add      %s\n", node_text(a, *node));
    fflush(to);
}

static json_t *brief_json(const struct node *node)
{
    return json_pack("{s:o, s:o, s:o}", "name", json_text(node->name), "version",
                     json_text(node->version.text), "hash", json_text(node->hash));
}

static bool print_result(struct session *s, successions list, nodes added)
{
    json_t *built = json_array(), *relinked = json_array(), *others = json_array();
    EACH (each, list) {
        json_t *object = brief_json(each->successor);
        json_put(object, "replaces", each->replaced->hash);
        json_put(object, "why_rebuilt", each->why_rebuilt);
        json_array_append_new(each->successor->relinked_from ? relinked : built, object);
    }
    EACH (node, added)
        if (given(s, OPT_DRY_RUN) || store_get(&s->store, (*node)->hash))
            json_array_append_new(others, brief_json(*node));
    return print_json(s->arena, json_pack("{s:o, s:o, s:o}", "built", built, "relinked", relinked,
                                          "added", others));
}

static void print_outcome(struct arena *a, successions list)
{
    EACH (each, list)
        if (each->why_rebuilt)
            print_status(a, "Rebuilt", "%s, and did not relink it: %s", node_id(a, each->successor),
                         each->why_rebuilt);
    if (list.n)
        print_status(a, "Upgraded", "%zu install%s; `hpcpkg rollback` undoes it", list.n,
                     plural(list.n));
}

static bool make_plan(struct session *s, struct installer *in, struct upgrade_plan *plan)
{
    struct world world;
    struct spec query;
    if (!session_spec(s, &query) || !session_open_world(s, &world))
        return false;
    if (!query.terms.n || query.terms.at[0].caret)
        return diag_input(s->diag, "no package was named");
    if (!upgrade_plan(s->arena, &world, spec_roots(s->arena, &query), plan, s->diag) ||
        !install_preflight(in, &plan->graph, NULL, s->diag))
        return false;
    strs_extend(s->arena, &s->diag->warnings, plan->remarks);
    warn_of_advisories(&plan->graph, s->diag);
    return true;
}

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    struct installer in;
    struct upgrade_plan plan;
    if (!session_installer(s, &in) || !make_plan(s, &in, &plan))
        return false;
    nodes added = additions(a, &plan);
    bool any = plan.successions.n;
    print_upgrade_plan(a, given(s, OPT_DRY_RUN) && !given(s, OPT_JSON) ? stdout : stderr, &plan,
                       added);
    print_warnings(s->diag);
    if (!any)
        print_status(a, "Found", "nothing to upgrade");
    if (!given(s, OPT_DRY_RUN)) {
        if (any && !given(s, OPT_YES) && !ask("Upgrade?", "upgraded", s->diag))
            return false;
        host_close(&s->host);
        s->progress.total = install_in_use(a, &plan.graph, STATES_MISSING).n;
        bool ok = upgrade_carry_out(&in, &plan, given(s, OPT_RELINK), s->diag);
        session_end_work(s, &in);
        if (!ok)
            return false;
        print_outcome(a, plan.successions);
    }
    return !given(s, OPT_JSON) || print_result(s, plan.successions, added);
}

const struct command CMD_UPGRADE = {
    .name = "upgrade",
    .arguments = "SPEC...",
    .summary = "Upgrade packages, with a successor for each install that needs them",
    .details =
        "Each gets the best version that it can, or its recipe's changes, and every other choice is kept. A version in SPEC says where to go, "
        "and all else in it says which installs move. Only when all successors have passed do the modules' short names move. "
        "No install is changed or removed.",
    .examples = "upgrade --dry-run pmix\nupgrade -y --relink pmix\nupgrade ucx@1.18",
    .options = OPT(JSON) | OPT(YES) | OPT(DRY_RUN) | OPT(RELINK) | OPT(JOBS) | OPT(KEEP_GOING) |
               OPT(RESUME) | OPT(NO_SANDBOX) | OPT(NO_CACHE),
    .least = 1,
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = run,
};
