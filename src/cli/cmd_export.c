/* The command that writes installs as a container image: export. */
#include "cli/lookup.h"
#include "cli/output.h"
#include "export/image.h"

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    struct image_request request = {.host = &s->host,
                                    .root = s->root,
                                    .path = s->call.options[OPT_OCI],
                                    .base = s->call.options[OPT_BASE]};
    struct image_summary image;
    if (!request.path)
        return diag_input(s->diag, "`export` takes the file to write: --oci FILE");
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

const struct command CMD_EXPORT = {
    .name = "export",
    .arguments = "SPEC...",
    .summary = "Write installs and what they need as an OCI image",
    .details =
        "Each spec has to fit exactly one install. The image has a layer for each install, "
        "and the modules' environment. What they need of this host goes in too, unless "
        "--base names an OCI archive or layout to build on, which has to have their libraries.",
    .examples = "export --oci openmpi.tar openmpi\n"
                "export --oci site.tar --base debian.tar -f stack.yaml --locked",
    .options = OPT(JSON) | OPT(OCI) | OPT(BASE) | STACK_OPTIONS | OPT(STACK),
    .least = 1,
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = run,
};
