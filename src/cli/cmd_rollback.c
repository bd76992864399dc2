#include "cli/output.h"
#include "cli/session.h"
#include "export/view.h"
#include "manage/rollback.h"
#include "modules/publish.h"

static void print_rest(struct arena *a, FILE *stream, const char *verb, const struct generation *g,
                       install_refs list)
{
    EACH (each, list) {
        bool is_told = false;
        EACH (pair, g->replacements)
            is_told |= str_eq(pair->replaced, each->hash) || str_eq(pair->successor, each->hash);
        if (!is_told)
            fprintf(stream, "  %s %s\n", verb, install_ref_id(a, *each));
    }
}

static bool is_relinked(struct store *store, const char *hash)
{
    const struct node *node = store_get(store, hash);
    return node && node->relinked_from;
}

static void print_rollback(struct store *store, FILE *stream, const struct rollback *plan)
{
    struct arena *a = store->arena;
    const struct generation *first = plan->undone.at[0];
    const char *date = date_text(a, first->command_run.at);
    if (plan->stack)
        fprintf(stream, "Undoing generation %u of the stack %s, of %s:\n", first->number,
                plan->stack, date);
    else
        fprintf(stream, "Undoing the upgrade of %s moves these names back:\n", date);
    EACH (each, plan->replacements)
        fprintf(stream, "  %s -> %s%s\n", replacement_id(a, each, true),
                replacement_id(a, each, false),
                is_relinked(store, each->replaced) ? " (relinked)" : "");
    EACH (g, plan->undone) {
        print_rest(a, stream, "drop", *g, (*g)->came);
        print_rest(a, stream, "bring back", *g, (*g)->went);
    }
}

static json_t *rollback_to_json(const struct rollback *plan)
{
    json_t *list = json_array();
    EACH (each, plan->replacements)
        json_array_append_new(list, json_pack("{s:s, s:s, s:s, s:s}", "name", each->name, "version",
                                              each->replaced_version, "hash", each->replaced,
                                              "replaces", each->successor));
    return json_pack("{s:o}", "restored", list);
}

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    struct publisher pub = session_publisher(s);
    struct rollback plan;
    bool dry = given(s, OPT_DRY_RUN), json = given(s, OPT_JSON);
    if (!dry && !publish_settle(&pub, s->diag))
        return false;
    if (!dry) /* after a kill, the views of the last rollback may have yet to follow */
        views_catch_up(&pub, (nodes){0}, s->diag);
    if (!rollback_plan(&s->store, s->call.options[OPT_STACK], &plan, s->diag))
        return false;
    if (!(dry && json))
        print_rollback(&s->store, dry ? stdout : stderr, &plan);
    if (!dry) {
        if (!given(s, OPT_YES) && !ask("Roll back?", "rolled back", s->diag))
            return false;
        if (!rollback_carry_out(&pub, &plan, s->diag))
            return false;
        if (plan.stack)
            print_status(a, "Restored", "the stack %s as it was before generation %u", plan.stack,
                         plan.undone.at[0]->number);
        else
            print_status(a, "Restored", "the names of %zu install%s", plan.replacements.n,
                         plural(plan.replacements.n));
    }
    return !json || print_json(a, rollback_to_json(&plan));
}

const struct command CMD_ROLLBACK = {
    .name = "rollback",
    .arguments = "",
    .summary = "Undo the last upgrade",
    .details =
        "The modules' short names go back to the installs that it replaced, all in one step. Run again, it undoes the upgrade before that. The successors stay, so the same upgrade can be made again without a build. With --stack, that stack alone goes back by one generation, with the configuration that it had then.",
    .examples = "rollback --dry-run\nrollback -y\nrollback --stack 2026a",
    .options = OPT(JSON) | OPT(YES) | OPT(DRY_RUN) | OPT(STACK),
    .needs = NEEDS_STORE,
    .run = run,
};
