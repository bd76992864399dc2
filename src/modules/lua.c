/* Modulefiles in Lua, for Lmod. */
#include "modules/helpers.h"
#include "modules/module.h"

#define HEADER "--" MODULE_SIGNATURE

/* Holds the full name of the module that was loaded under an alias. */
static const char *alias_variable(struct arena *a, const struct module_entry *entry)
{
    return str_fmt(a, "__HPCPKG_AS_%s", str_env_name(a, entry->node->name));
}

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

/* It needs no `conflict`: Lmod holds one version of a name at a time. */
static const char *modulefile(struct arena *a, const struct module *m, strs opened)
{
    struct buf b = {.arena = a};
    buf_add(&b, HEADER "local hpcpkg = assert(loadfile(");
    add_string(&b, helpers_path(a, m->root, LUA_MODULES.name));
    buf_add(&b, "))()\n");
    if (m->targets.n) {
        buf_add(&b, "local require_cpu = assert(loadfile(");
        add_string(&b, helpers_refusal_path(a, m->root, LUA_MODULES.name));
        buf_add(&b, "))()\n");
    }
    buf_char(&b, '\n');
    CALL(&b, "help", strs_join(a, m->help, "\n"));
    EACH (line, m->whatis)
        CALL(&b, "whatis", *line);
    buf_char(&b, '\n');
    EACH (target, m->targets)
        CALL(&b, "require_cpu", *target);
    EACH (family, m->families)
        CALL(&b, "family", *family);
    EACH (need, m->needs)
        buf_fmt(&b, "if os.getenv(\"%s\") ~= \"%s\" then depends_on(\"%s\") end\n",
                alias_variable(a, *need), (*need)->name, (*need)->name);
    EACH (folder, opened)
        CALL(&b, "prepend_path", "MODULEPATH", *folder);
    add_list_items(&b, "", m->list_items);
    if (m->man_pages.n) {
        buf_add(&b, "hpcpkg.keep_system_man_pages(function()\n");
        add_list_items(&b, "    ", m->man_pages);
        buf_add(&b, "end)\n");
    }
    buf_add(&b, m->assignments.n ? "\n" : "");
    EACH (each, m->assignments)
        add_assignment(&b, each);
    return buf_text(&b);
}

/* An expression for the full name that the alias leads to on this node. */
static const char *choice(struct arena *a, const struct module_alias *alias)
{
    struct buf b = {.arena = a};
    EACH (entry, alias->by_cpu) {
        EACH (target, (*entry)->targets)
            buf_fmt(&b, "runs:find(\":%s:\", 1, true) and ", *target);
        buf_fmt(&b, "%s\"%s\"\n    or ", (*entry)->targets.n ? "" : "runs ~= \"\" and ",
                (*entry)->name);
    }
    add_string(&b, alias->entry->name);
    return buf_text(&b);
}

/* The line that has to precede it. */
static const char *before_choice(const struct module_alias *alias)
{
    return alias->by_cpu.n ? "local runs = os.getenv(\"" CPU_VARIABLE "\") or \"\"\n" : "";
}

/* Opens a block for when a stack of this root is loaded, whose tree is then `stack`. */
static void add_if_in_stack(struct buf *b, const char *stack_trees)
{
    buf_add(b, "local stack = os.getenv(\"" STACK_VARIABLE "\") or \"\"\nif stack:find(");
    add_string(b, stack_trees);
    buf_add(b, ", 1, true) == 1 then\n");
}

static void add_hidden_file(struct buf *b, const struct module_folder *folder, const char *name)
{
    struct arena *a = b->arena;
    const char *level_folder = level_dir(a, folder->tree, LUA_MODULES.name, folder->level);
    CALL(b, "hide_modulefile", str_fmt(a, "%s/%s.lua", level_folder, name));
}

static const char *alias_name(struct arena *a, const struct module_alias *alias)
{
    return str_fmt(a, "%s/%s", alias->entry->node->name, alias->alias);
}

static void add_giving_way(struct buf *b, const struct module_folder *folder)
{
    add_if_in_stack(b, folder->stack_trees);
    EACH (alias, folder->aliases)
        if (!str_eq(alias->alias, DEFAULT_ALIAS))
            add_hidden_file(b, folder, alias_name(b->arena, alias));
    EACH (entry, folder->siblings)
        add_hidden_file(b, folder, (*entry)->name);
    buf_add(b, "else\n");
}

static const char *modulerc(struct arena *a, const struct module_folder *folder)
{
    struct buf b = {.arena = a};
    buf_add(&b, HEADER);
    if (folder->stack_trees)
        add_giving_way(&b, folder);
    EACH (alias, folder->aliases)
        if (str_eq(alias->alias, DEFAULT_ALIAS))
            buf_fmt(&b, "%smodule_version(%s, \"%s\")\n", before_choice(alias), choice(a, alias),
                    alias->alias);
        else
            CALL(&b, "hide_version", alias_name(a, alias));
    EACH (entry, folder->siblings)
        if ((*entry)->borrowed || (*entry)->tenure == TENURE_UNSEEN)
            add_hidden_file(&b, folder, (*entry)->name);
        else if ((*entry)->hidden)
            CALL(&b, "hide_version", (*entry)->name);
    buf_add(&b, folder->stack_trees ? "end\n" : "");
    return buf_text(&b);
}

/* Lmod forgets a name that module_version gave: it would neither unload the module by that name nor
 * find its like after a swap. A link would not do either, since it may change before unloading. */
static const char *alias_file(struct arena *a, const struct module_alias *alias)
{
    const char *variable = alias_variable(a, alias->entry);
    return str_fmt(a,
                   HEADER "%slocal name = mode() == \"unload\" and os.getenv(\"%s\") or %s\n"
                          "local file = myFileName():gsub(\"[^/]*/[^/]*$\", name .. \".lua\")\n"
                          "if isFile(file) then assert(loadfile(file))() end\n"
                          "setenv(\"%s\", name)\n",
                   before_choice(alias), variable, choice(a, alias), variable);
}

static const char *stack_file(struct arena *a, const char *name, const char *tree)
{
    struct buf b = {.arena = a};
    buf_add(&b, HEADER);
    CALL(&b, "whatis", str_fmt(a, "Short names lead to the builds of %s", name));
    CALL(&b, "setenv", STACK_VARIABLE, tree);
    CALL(&b, "prepend_path", "MODULEPATH", level_dir(a, tree, LUA_MODULES.name, CORE_LEVEL));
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
