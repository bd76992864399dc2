#include "cli/ask.h"
#include "cli/output.h"
#include "cli/session.h"
#include "install/publish.h"
#include "install/switch.h"

static void print_plan(struct arena *a, FILE *stream, const struct upgrade *upgrade)
{
    fprintf(stream, "Undoing the upgrade of %s moves these names back:\n",
            date_text(a, upgrade->at));
    EACH (each, upgrade->replacements)
        fprintf(stream, "  %s -> %s\n", replacement_id(a, each, true),
                replacement_id(a, each, false));
}

static json_t *plan_to_json(const struct upgrade *upgrade)
{
    json_t *list = json_array();
    EACH (each, upgrade->replacements)
        json_array_append_new(list, json_pack("{s:s, s:s, s:s, s:s}", "name", each->name, "version",
                                              each->replaced_version, "hash", each->replaced,
                                              "replaces", each->successor));
    return json_pack("{s:o}", "restored", list);
}

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    struct installer in;
    struct upgrade last;
    bool dry = given(s, OPT_DRY_RUN), json = given(s, OPT_JSON);
    if (!session_installer(s, &in) || !(dry || publish_settle(&in, s->diag)) ||
        !switch_last_upgrade(&s->store, &last, s->diag))
        return false;
    if (!(dry && json))
        print_plan(a, dry ? stdout : stderr, &last);
    if (!dry) {
        if (!(given(s, OPT_YES) || ask("Roll back?", "rolled back", s->diag)) ||
            !switch_back(&in, &last, s->diag))
            return false;
        print_status(a, "Restored", "the names of %zu install%s", last.replacements.n,
                     plural(last.replacements.n));
    }
    return !json || print_json(a, plan_to_json(&last));
}

const struct command CMD_ROLLBACK = {
    .name = "rollback",
    .arguments = "",
    .summary = "Undo the last upgrade",
    .details =
        "The modules' short names go back to the installs that it replaced, all in one step. Run again, it undoes the upgrade before that. The successors stay, so the same upgrade can be made again without a build.",
    .examples = "rollback --dry-run\nrollback -y",
    .options = OPT(JSON) | OPT(YES) | OPT(DRY_RUN),
    .needs = NEEDS_STORE,
    .run = run,
};
