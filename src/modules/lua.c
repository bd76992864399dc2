/* Modulefiles in Lua, for Lmod. */
#include "modules/module.h"
#include "modules/procedures.h"
#include "util/embedded.h"

#include <inttypes.h>

#define HEADER "--" MODULE_SIGNATURE

EMBEDDED(stack_lua);

static void add_string(struct buf *b, const char *text)
{
    buf_char(b, '"');
    while (*text) {
        size_t plain = 0;
        while ((unsigned char)text[plain] >= ' ' && text[plain] != '\\' && text[plain] != '"')
            plain++;
        buf_add_n(b, text, plain);
        text += plain;
        if (*text == '\n')
            buf_add(b, "\\n");
        else if (*text)
            buf_fmt(b, (unsigned char)*text < ' ' ? "\\%03d" : "\\%c", *text);
        text += *text != 0;
    }
    buf_char(b, '"');
}

/* The arguments end at the first NULL. */
#define CALL(b, function, ...) add_call((b), (function), (const char *const[]){__VA_ARGS__, NULL})

static void add_call(struct buf *b, const char *function, const char *const *arguments)
{
    buf_add(b, function);
    for (const char *const *argument = arguments; *argument; argument++) {
        buf_add(b, argument == arguments ? "(" : ", ");
        add_string(b, *argument);
    }
    buf_add(b, ")\n");
}

static void add_list_items(struct buf *b, const char *indent, env_changes changes)
{
    EACH (change, changes) {
        buf_add(b, indent);
        CALL(b, change->action == ENV_PREPEND ? "prepend_path" : "append_path", change->name,
             change->value, str_eq(change->separator, ":") ? NULL : change->separator);
    }
}

static void add_assignment(struct buf *b, const struct assignment *each)
{
    if (!each->value)
        buf_fmt(b, "hpcpkg.pushenv(\"%s\", false)\n", each->name);
    else if (each->before)
        CALL(b, "hpcpkg.extend_env", each->name, each->value, each->before, each->after);
    else
        CALL(b, "hpcpkg.pushenv", each->name, each->value);
}

static void add_start(struct buf *b, const char *root)
{
    buf_add(b, HEADER "local hpcpkg = assert(loadfile(");
    add_string(b, procedures_path(b->arena, root, LUA_MODULES.name));
    buf_add(b, "))()\n");
}

/* It needs no `conflict`: Lmod holds one version of a name at a time. */
static const char *modulefile(struct arena *a, const struct module *m, strs opened)
{
    struct buf b = {.arena = a};
    add_start(&b, m->root);
    if (m->targets.n) {
        buf_add(&b, "local require_cpu = assert(loadfile(");
        add_string(&b, procedures_refusal_path(a, m->root, LUA_MODULES.name));
        buf_add(&b, "))()\n");
    }
    buf_add(&b, "\nhpcpkg.as_plain_text(function()\n");
    CALL(&b, "    help", strs_join(a, m->help, "\n"));
    EACH (line, m->whatis)
        CALL(&b, "    whatis", *line);
    buf_add(&b, "end)\n\n");
    EACH (target, m->targets)
        CALL(&b, "require_cpu", *target);
    EACH (family, m->families)
        CALL(&b, "family", *family);
    EACH (need, m->needs)
        CALL(&b, "hpcpkg.depends_on", (*need)->name,
             procedures_alias_variable(a, (*need)->node->name));
    if (opened.n)
        CALL(&b, "hpcpkg.open_level", strs_join(a, opened, ":"));
    add_list_items(&b, "", m->list_items);
    if (m->man_pages.n) {
        buf_add(&b, "hpcpkg.keep_system_man_pages(function()\n");
        add_list_items(&b, "    ", m->man_pages);
        buf_add(&b, "end)\n");
    }
    buf_add(&b, m->assignments.n ? "\n" : "");
    EACH (each, m->assignments)
        add_assignment(&b, each);
    EACH (notice, m->notices) {
        buf_add(&b, "if mode() == \"load\" then LmodMessage(");
        add_string(&b, *notice);
        buf_add(&b, ") end\n");
    }
    return buf_text(&b);
}

/* Adds the condition that the node runs the entry, and an `and`; nothing for the baseline. */
static void add_runs_and(struct buf *b, const struct module_entry *entry)
{
    EACH (target, entry->targets)
        buf_fmt(b, "runs:find(\":%s:\", 1, true) and ", *target);
}

/* An expression for the name of the module that the alias leads to on this node. */
static const char *choice(struct arena *a, const struct module_alias *alias, bool as_listed)
{
    struct buf b = {.arena = a};
    EACH (entry, alias->by_cpu) {
        add_runs_and(&b, *entry);
        buf_fmt(&b, "%s\"%s\"\n    or ", (*entry)->targets.n ? "" : "runs ~= \"\" and ",
                entry_name(a, *entry, as_listed));
    }
    add_string(&b, entry_name(a, alias->entry, as_listed));
    return buf_text(&b);
}

/* The line that has to precede both. */
#define RUNS "local runs = os.getenv(\"" CPU_VARIABLE "\") or \"\"\n"

/* Opens a block for when a stack of this root is loaded, whose tree is then `stack`. */
static void add_if_in_stack(struct buf *b, const char *stack_trees)
{
    buf_add(b, "local stack = os.getenv(\"" STACK_VARIABLE "\") or \"\"\nif stack:find(");
    add_string(b, stack_trees);
    buf_add(b, ", 1, true) == 1 then\n");
}

/* By its path, since another root or stack may list the same name. */
static void add_hidden_file(struct buf *b, const struct module_folder *folder, const char *version)
{
    struct arena *a = b->arena;
    const char *level_folder = level_dir(a, folder->tree, LUA_MODULES.name, folder->level);
    if (!str_eq(version, DEFAULT_ALIAS))
        CALL(b, "hide_modulefile",
             str_fmt(a, "%s/%s/%s.lua", level_folder, folder->siblings.at[0]->node->name, version));
}

/* The host's compilers have no hash. This hides those that are no better off than `lifecycle`. */
static void add_hidden_compilers(struct buf *b, const struct module_folder *folder,
                                 enum lifecycle lifecycle)
{
    EACH (entry, folder->siblings)
        if ((*entry)->is_host_compiler && (*entry)->lifecycle >= lifecycle)
            add_hidden_file(b, folder, (*entry)->suffixed_version);
}

/* Of the defaults in all folders on the path, Lmod takes the highest, and Modules the first. So one
 * that comes after another root's is not declared. A file knows itself by its mark, since its
 * folder may be on the path by another name. */
static void add_default(struct buf *b, const struct module_folder *folder,
                        const struct module_alias *alias)
{
    size_t listed = 0;
    EACH (other, folder->aliases)
        listed += other->listed.n > 0;
    buf_fmt(b, "local default = %s\n", choice(b->arena, alias, false));
    if (listed > 1) /* `avail` marks only a default that it lists, and cannot be told otherwise */
        buf_fmt(
            b,
            "local command = io.open(\"/proc/self/cmdline\")\n"
            "if command and command:read(\"*a\"):find(\"%%cava?i?l?%%c\") then default = %s end\n"
            "if command then command:close() end\n",
            choice(b->arena, alias, true));
    buf_fmt(
        b,
        "local mark, first = \"%016" PRIx64 "\"\n"
        "for folder in (os.getenv(\"MODULEPATH\") or \"\"):gmatch(\"[^:]+\") do\n"
        "    local file = not first and io.open(folder .. \"/%s/.modulerc.lua\")\n"
        "    if file then first = file:read(\"*a\"):match('first = \"(%%x+)'); file:close() end\n"
        "end\n"
        "if (first or mark) == mark then module_version(default, \"" DEFAULT_ALIAS "\") end\n",
        hash_bytes(folder->root, strlen(folder->root)), alias->entry->node->name);
}

static void add_alias(struct buf *b, const struct module_folder *folder,
                      const struct module_alias *alias)
{
    if (str_eq(alias->alias, DEFAULT_ALIAS)) {
        add_default(b, folder, alias);
    } else if (!alias->listed.n) {
        add_hidden_file(b, folder, alias->alias);
    } else if (!module_alias_is_listed_everywhere(alias)) {
        buf_add(b, "if not (runs == \"\"");
        EACH (entry, alias->listed) {
            buf_add(b, " or ");
            add_runs_and(b, *entry);
            buf_add(b, "true");
        }
        buf_add(b, ") then\n    ");
        add_hidden_file(b, folder, alias->alias);
        buf_add(b, "end\n");
    }
}

/* `module avail` has the files of the aliases, and none with a hash. */
static const char *modulerc(struct arena *a, const struct module_folder *folder)
{
    struct buf b = {.arena = a};
    buf_add(&b, HEADER RUNS);
    EACH (entry, folder->siblings)
        if (!(*entry)->is_host_compiler)
            CALL(&b, "hide_version", (*entry)->name);
    if (folder->stack_trees) {
        add_if_in_stack(&b, folder->stack_trees);
        EACH (alias, folder->aliases)
            add_hidden_file(&b, folder, alias->alias);
        add_hidden_compilers(&b, folder, LIFECYCLE_IN_FORCE);
        buf_add(&b, "else\n");
    }
    EACH (alias, folder->aliases)
        add_alias(&b, folder, alias);
    add_hidden_compilers(&b, folder, LIFECYCLE_UNSEEN);
    buf_add(&b, folder->stack_trees ? "end\n" : "");
    return buf_text(&b);
}

/* Lmod forgets a name that module_version gave: it would neither unload the module by that name nor
 * find its like after a swap. A link would not do either, since it may change before unloading. */
static const char *alias_file(struct arena *a, const struct module_alias *alias)
{
    const char *variable = procedures_alias_variable(a, alias->entry->node->name);
    return str_fmt(a,
                   HEADER "%slocal name = mode() == \"unload\" and os.getenv(\"%s\") or %s\n"
                          "local file = myFileName():gsub(\"[^/]*/[^/]*$\", name .. \".lua\")\n"
                          "if isFile(file) then assert(loadfile(file))() end\n"
                          "setenv(\"%s\", name)\n",
                   alias->by_cpu.n ? RUNS : "", variable, choice(a, alias, false), variable);
}

static const char *stack_file(struct arena *a, const char *root, const char *name)
{
    const char *tree = tree_dir(a, root, name), *system = LUA_MODULES.name,
               *core = level_dir(a, tree, system, CORE_LEVEL);
    struct buf b = {.arena = a};
    add_start(&b, root);
    buf_fmt(&b, "%s\nhpcpkg.reload_by_any_name()\n", stack_lua);
    CALL(&b, "whatis", str_fmt(a, "Short names lead to the builds of %s", name));
    CALL(&b, "unload_others", level_dir(a, tree_dir(a, root, NULL), system, CORE_LEVEL), core,
         levels_dir(a, tree, system));
    CALL(&b, "setenv", STACK_VARIABLE, tree);
    CALL(&b, "prepend_path", "MODULEPATH", core);
    return buf_text(&b);
}

static const char *stack_default(struct arena *a, const char *name)
{
    return str_fmt(a, HEADER "module_version(\"" STACK_PACKAGE "/%s\", \"" DEFAULT_ALIAS "\")\n",
                   name);
}

static const char *stack_guard(struct arena *a, const char *stack_trees)
{
    struct buf b = {.arena = a};
    buf_add(&b,
            "-- While one of this root's stacks is loaded, no other module of the root can be.\n");
    add_if_in_stack(&b, stack_trees);
    buf_add(&b,
            "    if mode() == \"load\" and myFileName():find(stack .. \"/\", 1, true) ~= 1 then\n"
            "        LmodError(myModuleFullName() .. \" is not part of " STACK_PACKAGE
            "/\" .. stack:match(\"[^/]*$\") .. \", which is loaded\")\n"
            "    end\n"
            "end\n");
    return buf_text(&b);
}

/* Of the defaults in all folders on the path, Lmod takes the highest. But if any module has a name
 * of three parts, it takes the default of the first folder, as Modules always does. */
static new_files precedence(struct arena *a)
{
    new_files files = {0};
    PUSH(a, files,
         {"_hpcpkg/find/first.lua", HEADER
          "-- With a name of three parts in view, Lmod takes the first default that it finds.\n"});
    PUSH(a, files,
         {"_hpcpkg/.modulerc.lua",
          HEADER "module_version(\"_hpcpkg/find\", \"" DEFAULT_ALIAS "\")\n"
                 "hide_version(\"_hpcpkg/find/first\")\n"});
    return files;
}

const struct module_system LUA_MODULES = {.name = "lua",
                                          .extension = ".lua",
                                          .modulefile = modulefile,
                                          .modulerc = modulerc,
                                          .alias_file = alias_file,
                                          .stack_file = stack_file,
                                          .stack_default = stack_default,
                                          .stack_guard = stack_guard,
                                          .precedence = precedence};
