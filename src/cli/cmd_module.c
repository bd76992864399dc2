#include "cli/how_to_use.h"
#include "cli/lookup.h"
#include "cli/output.h"
#include "cli/session.h"
#include "manage/upkeep.h"
#include "modules/files.h"

static bool name(struct session *s)
{
    struct arena *a = s->arena;
    const struct node *node;
    struct spec query;
    if (!session_spec(s, &query) || !lookup_as_module(s, &query, &node))
        return false;
    struct layout layout = written_layout(s);
    const struct module_entry *entry = layout_entry(&layout, node);
    if (!entry->has_module) {
        diag_fail(s->diag, "%s has no module, as `modules.exclude` covers it", node_id(a, node));
        return diag_hint(s->diag, "`hpcpkg env` and `hpcpkg run` need none");
    }
    if (node->external && !modules_has_entry(&layout, entry)) {
        diag_fail(s->diag, "the host's %s has no module yet", node_label(a, node));
        return diag_hint(s->diag, "`hpcpkg install %s` writes one", node->name);
    }
    if (given(s, OPT_JSON))
        return print_json(a, json_pack("{s:s, s:s, s:s, s:o, s:o, s:o}", "name", node->name, "hash",
                                       node->hash, "module", entry->name, "module_path",
                                       json_text(module_path(s, &TCL_MODULES)), "lua_module_path",
                                       json_text(module_path(s, &LUA_MODULES)), "load_first",
                                       json_texts(entry_modules_above(a, entry))));
    puts(entry->name);
    return true;
}

const struct command CMD_MODULE_NAME = {
    .name = "module name",
    .arguments = "SPEC",
    .summary = "Print the module name of an install",
    .details =
        "The spec has to fit exactly one, but for those that an upgrade has replaced. In a hierarchy, --json also says which modules to load first.",
    .examples = "module name ucx+verbs",
    .options = OPT(JSON),
    .least = 1,
    .of_installs = true,
    .of_host_copies = true,
    .needs = NEEDS_STORE,
    .run = name,
};

static bool refresh(struct session *s)
{
    size_t count = 0;
    struct publisher pub = session_publisher(s);
    if (!upkeep_refresh(&pub, &count, s->diag))
        return false;
    print_status(s->arena, "Refreshed", "the modules of %zu install%s in %s/modules", count,
                 plural(count), s->root);
    return true;
}

const struct command CMD_MODULE_REFRESH = {
    .name = "module refresh",
    .arguments = "",
    .summary = "Write the modulefiles again",
    .details =
        "Run it after changing a recipe's `env` or the configuration's `modules`. Files that hpcpkg did not write are left alone.",
    .examples = "module refresh",
    .options = OPT(FILE),
    .needs = NEEDS_STORE,
    .run = refresh,
};
