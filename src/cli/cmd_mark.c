#include "cli/lookup.h"
#include "cli/output.h"
#include "cli/session.h"
#include "manage/mark.h"

static bool run(struct session *s)
{
    struct publisher pub = session_publisher(s);
    nodes installs = {0};
    bool asked = given(s, OPT_ASKED);
    if (asked == given(s, OPT_DEPENDENCY))
        return diag_input(s->diag, "`mark` takes either --asked or --dependency");
    if (!lookup_to_change(s, true, &installs) ||
        !(asked ? mark_asked : mark_dependency)(&pub, installs, s->diag))
        return false;
    EACH (node, installs)
        print_status(s->arena, "Marked", "%s as %s", node_id(s->arena, *node),
                     asked ? "asked for" : "a dependency");
    return !given(s, OPT_JSON) ||
           print_json(s->arena, json_pack("{s:o}", "marked", hashes_to_json(installs)));
}

const struct command CMD_MARK = {
    .name = "mark",
    .arguments = "SPEC...",
    .summary = "Say whether gc keeps an install even if nothing needs it",
    .details =
        "--asked does what naming it to `install` does. --dependency takes that back; a stack or a view that wants the install still keeps it.",
    .examples = "mark --asked hwloc\nmark --dependency --all ucx",
    .options = OPT(JSON) | OPT(ASKED) | OPT(DEPENDENCY) | OPT(ALL),
    .least = 1,
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = run,
};
