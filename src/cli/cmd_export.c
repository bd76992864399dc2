/* The command that hands installs to other tools, as a container image or as a file of theirs:
 * export. */
#include "cli/how_to_use.h"
#include "cli/lookup.h"
#include "cli/output.h"
#include "export/handoff.h"
#include "export/image.h"

static bool write_image(struct session *s)
{
    struct arena *a = s->arena;
    struct image_request request = {.host = &s->host,
                                    .root = s->root,
                                    .path = s->call.options[OPT_OCI],
                                    .base = s->call.options[OPT_BASE]};
    struct image_summary image;
    if (!lookup_to_use(s, &request.installs) || !image_write(a, &request, &image, s->diag))
        return false;
    print_warnings(s->diag);
    print_status(a, "Exported", "%zu install%s to %s (%s)", image.installs.n,
                 plural(image.installs.n), request.path, bytes_text(a, image.bytes));
    return !given(s, OPT_JSON) ||
           print_json(a,
                      json_pack("{s:o, s:s, s:o, s:o}", "file", json_text(request.path), "digest",
                                image.digest, "installs", hashes_to_json(image.installs),
                                "host_libraries", json_texts(image.host_libraries)));
}

static const char *for_easybuild(struct session *s, const struct profile *stack, handoff all)
{
    struct layout layout = written_layout(s);
    struct lifecycles lifecycles;
    if (stack) {
        struct profile copy = *stack, *one = &copy;
        lifecycles = lifecycles_of(&s->store, (profile_list){.at = &one, .n = 1});
        layout.settings = &s->config.modules;
        layout.stack = stack;
        layout.of_stack = &lifecycles;
    }
    return handoff_to_easybuild(&layout, all, s->diag);
}

static bool hand_off(struct session *s)
{
    struct publisher pub = session_publisher(s);
    nodes installs = {0};
    handoff all;
    const struct profile *stack = session_profile(s);
    if (!lookup_to_use(s, &installs))
        return false;
    stack = stack && stack->owner.name && profile_is_live(stack) ? stack : NULL;
    if (!handoff_gather(&pub, installs, stack ? stack->owner.name : NULL, &all, s->diag))
        return false;
    const char *text =
        given(s, OPT_SPACK) ? handoff_to_spack(s->arena, all) : for_easybuild(s, stack, all);
    if (!given(s, OPT_JSON)) {
        fputs(text, stdout);
        return true;
    }
    json_t *paths = json_object();
    EACH (each, all)
        json_put(paths, each->node->hash, each->path);
    return print_json(s->arena, json_pack("{s:o, s:o}", "text", json_text(text), "paths", paths));
}

static bool run(struct session *s)
{
    if (given(s, OPT_OCI) + given(s, OPT_SPACK) + given(s, OPT_EASYBUILD) != 1)
        return diag_input(s->diag, "`export` takes one of --oci FILE, --spack and --easybuild");
    if (given(s, OPT_OCI))
        return write_image(s);
    return given(s, OPT_BASE) ? diag_input(s->diag, "--base goes with --oci") : hand_off(s);
}

const struct command CMD_EXPORT = {
    .name = "export",
    .arguments = "SPEC...",
    .summary = "Hand installs to Spack or EasyBuild, or write them as an OCI image",
    .details =
        "Each spec has to fit exactly one install, and what that needs at run time comes too. Spack and EasyBuild get paths that lead to the successors after an upgrade. An image has a layer for each install, "
        "and the modules' environment. What they need of this host goes in too, unless "
        "--base names an OCI archive or layout to build on, which has to have their libraries.",
    .examples = "export --spack openmpi > packages.yaml\n"
                "export --easybuild --stack 2027a > hpcpkg.cfg\n"
                "export --oci openmpi.tar openmpi\n"
                "export --oci site.tar --base debian.tar -f stack.yaml --locked",
    .options =
        OPT(JSON) | OPT(OCI) | OPT(BASE) | OPT(SPACK) | OPT(EASYBUILD) | STACK_OPTIONS | OPT(STACK),
    .least = 1,
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = run,
};
