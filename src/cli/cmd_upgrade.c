#include "cli/output.h"
#include "cli/session.h"
#include "graph/diff.h"
#include "graph/match.h"
#include "graph/toolchain.h"
#include "host/advisories.h"
#include "manage/upgrade.h"
#include "request/warnings.h"
#include "store/lifecycle.h"
#include "store/profiles.h"

/* Whether a successor can be relinked shows only once its dependencies are built, and decides its
 * hash. */
static const char *succession_text(struct arena *a, const struct succession *each, bool relink,
                                   struct map *views)
{
    changes list =
        node_changes(a, each->replaced, node_as_built(a, each->successor, NODE_LOCKED, views));
    strs parts = {0};
    bool may_be_relinked = false;
    EACH (change, list)
        may_be_relinked |= relink && change->aspect == ASPECT_DEPENDENCY;
    EACH (change, list)
        PUSH(a, parts,
             change->aspect == ASPECT_DEPENDENCY ? str_fmt(a, "^%s", change->name)
                                                 : change_text(a, change));
    if (!parts.n)
        PUSH(a, parts, "recipe");
    strs settled = advisories_settled(a, each->replaced, each->successor);
    if (settled.n)
        PUSH(a, parts, str_fmt(a, "fixes %s", strs_phrase(a, settled, "and", settled.n)));
    enum node_state state = each->successor->install.state;
    return str_fmt(a, "replace  %s by %s: %s%s", node_id(a, each->replaced),
                   may_be_relinked && state != NODE_INSTALLED ? node_label(a, each->successor)
                                                              : node_id(a, each->successor),
                   strs_join(a, parts, ", "),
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
                               nodes added, bool relink)
{
    struct map views = {0};
    EACH (each, plan->successions)
        fprintf(to, "%s\n", succession_text(a, each, relink, &views));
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
            print_status(a, "Built", "%s from source, since %s", node_id(a, each->successor),
                         each->why_rebuilt);
    if (list.n)
        print_status(a, "Upgraded", "%zu install%s; `hpcpkg rollback` undoes it", list.n,
                     plural(list.n));
}

static bool plan_part(struct session *s, struct upgrade_order *order, struct upgrade_part *part)
{
    struct world world;
    return session_installer(s, &part->installer) && session_open_world(s, &world) &&
           upgrade_plan(s->arena, &world, part->scope, order, &part->plan, s->diag) &&
           install_preflight(&part->installer, &part->plan.graph, NULL, s->diag);
}

/* A stack whose configuration cannot be had stands in the way only if it has what is named. */
static bool is_concerned(struct session *s, const struct scope *scope, spec_list specs)
{
    nodes all = reach_of(&s->store, roots_all(s->arena, scope->stack->roots), true).installs;
    EACH (spec, specs) {
        const struct term *top = spec->terms.at;
        struct term named = {.name = top->name, .hash = top->hash};
        EACH (node, all) {
            nodes parts = toolchain_members(s->arena, (*node)->toolchain);
            PUSH(s->arena, parts, *node);
            EACH (edge, (*node)->deps)
                PUSH(s->arena, parts, edge->node);
            EACH (part, parts)
                if ((*part)->hash ? node_matches(*part, &named) : str_eq((*part)->name, top->name))
                    return true;
        }
    }
    return false;
}

static bool make_plans(struct session *s, upgrade_parts *out)
{
    struct arena *a = s->arena;
    const struct profiles *p;
    struct spec query;
    if (!session_spec(s, &query) || !store_need_profiles(&s->store, &p, s->diag))
        return false;
    if (!query.terms.n || query.terms.at[0].caret)
        return diag_input(s->diag, "no package was named");
    if (s->named && !profile_need_live(s->named, s->diag))
        return false;
    struct upgrade_order order = {.specs = spec_roots(a, &query)};
    scopes all = scopes_of(&s->store, p, s->named, (nodes){0});
    EACH (scope, all) {
        struct upgrade_part part = {.scope = scope};
        struct session *own = s;
        order.is_last = scope == all.at + all.n - 1;
        if (scope_is_partial(scope) ||
            (scope->stack && !order.is_last && !is_concerned(s, scope, order.specs)))
            continue;
        if ((scope->stack && !session_for_stack(s, scope->stack, &own)) ||
            !plan_part(own, &order, &part)) {
            if (upgrade_plans_hold(&s->store, all, s->diag) && scope->stack)
                diag_note(s->diag, "while planning for %s", owner_text(a, &scope->stack->owner));
            return false;
        }
        PUSH(a, *out, part);
    }
    return upgrade_plans_hold(&s->store, all, s->diag);
}

/* The plans as one, in which what several have comes once. */
static struct upgrade_plan sum_up(struct arena *a, upgrade_parts parts)
{
    struct upgrade_plan sum = {0};
    struct map told = {0};
    nodes roots = {0};
    EACH (part, parts) {
        EACH (each, part->plan.successions)
            if (map_add(a, &told, str_fmt(a, "%s %s", each->replaced->hash, each->successor->hash)))
                PUSH(a, sum.successions, *each);
        EACH (root, part->plan.graph.roots)
            if (map_add(a, &told, (*root)->hash))
                PUSH(a, roots, *root);
        EACH (remark, part->plan.remarks)
            strs_add_once(a, &sum.remarks, *remark);
    }
    sum.graph = graph_from_roots(a, roots);
    return sum;
}

static bool upgrade(struct session *s)
{
    struct arena *a = s->arena;
    struct installer in;
    upgrade_parts parts = {0};
    if (!session_installer(s, &in) || !make_plans(s, &parts))
        return false;
    struct upgrade_plan plan = sum_up(a, parts);
    nodes added = additions(a, &plan);
    bool any = plan.successions.n;
    strs_extend(a, &s->diag->warnings, plan.remarks);
    warn_of_advisories(&s->host, &plan.graph, s->diag);
    print_upgrade_plan(a, given(s, OPT_DRY_RUN) && !given(s, OPT_JSON) ? stdout : stderr, &plan,
                       added, given(s, OPT_RELINK));
    print_warnings(s->diag);
    if (!any)
        print_status(a, "Found", "nothing to upgrade");
    if (!given(s, OPT_DRY_RUN)) {
        if (any && !given(s, OPT_YES) && !ask("Upgrade?", "upgraded", s->diag))
            return false;
        EACH (part, parts) {
            host_close(part->installer.host);
            part->installer.options.builds_instead = true;
        }
        s->progress.total = s->progress.done + install_in_use(a, &plan.graph, STATES_MISSING).n;
        bool ok = upgrade_carry_out(&in, parts, given(s, OPT_RELINK), s->diag);
        session_end_work(s, &in);
        if (!ok)
            return false;
        plan = sum_up(a, parts);
        print_outcome(a, plan.successions);
    }
    return !given(s, OPT_JSON) || print_result(s, plan.successions, added);
}

static bool run(struct session *s)
{
    while (!upgrade(s))
        if (!session_builds_instead(s))
            return false;
    return true;
}

const struct command CMD_UPGRADE = {
    .name = "upgrade",
    .arguments = "SPEC...",
    .summary = "Upgrade packages, with a successor for each install that needs them",
    .details =
        "Each gets the best version that it can, or its recipe's changes, and every other choice is kept. A version in SPEC says where to go, "
        "and all else in it says which installs move. Only when all successors have passed do the modules' short names move. "
        "A stack's installs are built with that stack's recipes and settings. No install is changed or removed. "
        "--relink assumes that a build kept nothing that a test of configure, or an installed program, got from the old libraries' code.",
    .examples =
        "upgrade --dry-run pmix\nupgrade -y --relink pmix\nupgrade ucx@1.18\nupgrade --stack 2026a pmix",
    .options = OPT(JSON) | OPT(YES) | OPT(DRY_RUN) | OPT(RELINK) | OPT(JOBS) | OPT(KEEP_GOING) |
               OPT(RESUME) | OPT(NO_SANDBOX) | OPT(NO_CACHE) | OPT(STACK),
    .least = 1,
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = run,
};
