/* The command that turns Spack's files into a stack file: import spack. */
#include "cli/output.h"
#include "cli/session.h"
#include "import/spack.h"

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    struct imported stack;
    if (!import_spack(a, &s->host, s->call.words, &stack, s->diag))
        return false;
    json_t *left_out = json_array();
    EACH (each, stack.left_out) {
        fprintf(stderr, "%s:%u: left out `%s`: %s\n", each->loc.file, each->loc.line, each->what,
                each->why);
        json_array_append_new(left_out,
                              json_pack("{s:o, s:i, s:o, s:o}", "file", json_text(each->loc.file),
                                        "line", (int)each->loc.line, "what", json_text(each->what),
                                        "why", json_text(each->why)));
    }
    if (!stack.specs)
        diag_warn(s->diag, "the result has no specs: add `specs` to it, or use it with --config");
    print_warnings(s->diag);
    print_status(a, "Imported", "%zu item%s, and left out %zu", stack.items, plural(stack.items),
                 stack.left_out.n);
    if (given(s, OPT_JSON))
        return print_json(a, json_pack("{s:o, s:I, s:o}", "stack", json_text(stack.text), "carried",
                                       (json_int_t)stack.items, "left_out", left_out));
    json_decref(left_out);
    fputs(stack.text, stdout);
    return true;
}

const struct command CMD_IMPORT_SPACK = {
    .name = "import spack",
    .arguments = "FILE...",
    .summary = "Print a stack file for Spack's spack.yaml and configuration",
    .details =
        "It takes spack.yaml, packages.yaml, compilers.yaml and the like, or folders of them. "
        "All that it leaves out is named on standard error, with its file and line.",
    .examples = "import spack spack.yaml\nimport spack packages.yaml compilers.yaml",
    .options = OPT(JSON),
    .least = 1,
    .before_specs = 1,
    .needs = NEEDS_RECIPES,
    .run = run,
};
