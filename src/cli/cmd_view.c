/* The command that joins installs into one tree of links: view. */
#include "cli/lookup.h"
#include "cli/output.h"
#include "export/view.h"
#include "util/fs.h"

static bool remove_view(struct session *s, struct publisher *pub)
{
    const char *path = path_absolute(s->arena, NULL, s->call.words.at[0]);
    if (!view_remove(pub, s->call.words.at[0], s->diag))
        return false;
    print_status(s->arena, "Removed", "the view %s", path);
    return !given(s, OPT_JSON) || print_json(s->arena, json_pack("{s:o}", "view", json_text(path)));
}

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    struct publisher pub = session_publisher(s);
    struct view_summary view;
    nodes roots = {0};
    if (given(s, OPT_REMOVE))
        return remove_view(s, &pub);
    if (!lookup_to_use(s, &roots) ||
        !view_make(&pub, s->call.words.at[0], roots, session_profile(s), &view, s->diag))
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
    .details =
        "Each spec has to fit exactly one install. A view that is at DIR is replaced in one "
        "step, unless two installs clash. It follows upgrades and rollbacks, and keeps what it uses installed until it is removed.",
    .examples =
        "view ~/fabric openmpi ucx\nview /sw/current -f stack.yaml --locked\nview --remove ~/fabric",
    .options = OPT(JSON) | STACK_OPTIONS | OPT(STACK) | OPT(REMOVE),
    .least = 2,
    .before_specs = 1,
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = run,
};
