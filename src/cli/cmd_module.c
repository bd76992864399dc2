#include "cli/output.h"
#include "cli/session.h"
#include "install/publish.h"
#include "modules/tree.h"

static bool name(struct session *s)
{
    struct node *node;
    if (!session_one_install(s, &node))
        return false;
    const char *module = module_name(s->arena, node);
    if (given(s, OPT_JSON))
        return print_json(s->arena, json_pack("{s:s, s:s, s:s, s:o}", "name", node->name, "hash",
                                              node->hash, "module", module, "module_path",
                                              json_text(modules_dir(s->arena, s->root))));
    puts(module);
    return true;
}

const struct command CMD_MODULE_NAME = {
    .name = "module name",
    .arguments = "SPEC",
    .summary = "Print the module name of an install",
    .details = "The spec has to fit exactly one.",
    .examples = "module name ucx+verbs",
    .options = OPT(JSON),
    .least = 1,
    .needs = NEEDS_STORE,
    .run = name,
};

static bool refresh(struct session *s)
{
    size_t count = 0;
    if (!store_make_writable(&s->store, s->diag) ||
        !publish_all(&s->store, &s->config, &s->repos, &count, s->diag))
        return false;
    print_status(s->arena, "Refreshed", "%zu module%s in %s", count, plural(count),
                 modules_dir(s->arena, s->root));
    return true;
}

const struct command CMD_MODULE_REFRESH = {
    .name = "module refresh",
    .arguments = "",
    .summary = "Write the modulefiles again",
    .details =
        "Run it after changing a recipe's `env` or the configuration's `modules`. Files that hpcpkg did not write are left alone.",
    .examples = "module refresh",
    .needs = NEEDS_STORE,
    .run = refresh,
};
