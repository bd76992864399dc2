/* The command that joins installs into one tree of links: view. */
#include "cli/lookup.h"
#include "cli/output.h"
#include "export/view.h"

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    struct installer in;
    struct view_summary view;
    nodes roots = {0};
    if (!lookup_to_use(s, &roots) || !session_installer(s, &in) ||
        !view_make(&in, s->call.words.at[0], roots, &view, s->diag))
        return false;
    print_warnings(s->diag);
    print_status(a, "Linked", "%zu file%s of %zu install%s in %s", view.links, plural(view.links),
                 view.installs.n, plural(view.installs.n), view.path);
    return !given(s, OPT_JSON) ||
           print_json(a, json_pack("{s:o, s:o, s:I}", "view", json_text(view.path), "installs",
                                   hashes_to_json(view.installs), "links", (json_int_t)view.links));
}

const struct command CMD_VIEW = {
    .name = "view",
    .arguments = "DIR SPEC...",
    .summary = "Join installs and what they need into one tree of links",
    .details = "Each spec has to fit exactly one install. A view that is at DIR is replaced in one "
               "step, unless two installs clash. `gc` keeps what it uses until DIR is removed.",
    .examples = "view ~/fabric openmpi ucx\nview /sw/current -f stack.yaml --locked",
    .options = OPT(JSON) | STACK_OPTIONS,
    .least = 2,
    .before_specs = 1,
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = run,
};
