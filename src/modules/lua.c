/* Modulefiles in Lua, for Lmod. */
#include "modules/module.h"

#include <ctype.h>

#define HEADER "--" MODULE_SIGNATURE

/* Lmod keeps the oldest value after the last pushenv is undone, and would bring it back in place
 * of one that the user has set since. So we lay it down twice, and clear the stack at that pair. */
static const char ASSIGN[] =
    "\n"
    "local function assign(name, value)\n"
    "    local stack, old = \"__LMOD_STACK_\" .. name, os.getenv(name) or false\n"
    "    if mode() == \"load\" and not os.getenv(stack) then\n"
    "        pushenv(name, old)\n"
    "        if not (os.getenv(stack) or \":\"):find(\":\") then pushenv(name, old) end\n"
    "    end\n"
    "    pushenv(name, value)\n"
    "    if mode() == \"unload\" and (os.getenv(stack) or \"\"):find(\"^([^:]*):%1$\") then\n"
    "        setenv(stack, \"\")\n"
    "    end\n"
    "end\n"
    "\n";

/* Lmod 8.6 hands some characters to a shell unquoted: a newline, which would start a command, `=`
 * to zsh, and several to csh. So it gets spaces for them, and the shell is told the real value.
 * csh expands globs in Lmod's output whatever the quoting, so those need tcsh 6.24's octal form. */
static const char ASSIGN_TEXT[] =
    "local function assign_text(name, value)\n"
    "    local shell = myShellType()\n"
    "    local unsafe = shell == \"csh\" and \"[^%w/.:,+@=_ -]\" or \"\\n\"\n"
    "    local code = ({\n"
    "        sh = \"export \" .. name .. \"='\" .. value:gsub(\"'\", \"'\\\\''\") .. \"'\",\n"
    "        fish = \"set -gx \" .. name .. \" '\" .. value:gsub(\"['\\\\]\", \"\\\\%0\") .. \"'\",\n"
    "        csh = \"setenv \" .. name .. \" \" .. value:gsub(\"\\n\", \" \"):gsub(\"[%p%s]\", function(c)\n"
    "            return c:find(\"[][{}*?~\\t]\") and (\"$'\\\\%03o'\"):format(c:byte()) or \"\\\\\" .. c\n"
    "        end) .. \";\",\n"
    "    })[shell]\n"
    "    if code and (value:find(unsafe) or (\":\" .. value):find(\":=\")) then\n"
    "        execute{cmd = code, modeA = {\"load\"}}\n"
    "        value = value:gsub(unsafe, \" \"):gsub(\"=\", \" \")\n"
    "    end\n"
    "    assign(name, value)\n"
    "end\n"
    "\n"
    "local function extend(name, alone, before, after)\n"
    "    local old = os.getenv(name) or \"\"\n"
    "    assign_text(name, old == \"\" and alone or before .. old .. after)\n"
    "end\n"
    "\n";

/* The first module to set MANPATH adds an empty item, and the last to go takes it away. */
static const char BEFORE_PAGES[] =
    "local sharing = os.getenv(\"__HPCPKG_MANPATH\")\n"
    "local alone = (os.getenv(\"MANPATH\") or \"\") == \"\" or sharing == myModuleName()\n";
static const char AFTER_PAGES[] =
    "if alone then append_path(\"MANPATH\", \"\") end\n"
    "if alone or sharing then append_path(\"__HPCPKG_MANPATH\", myModuleName()) end\n";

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

static bool needs_more_than_assign(const struct assignment *each)
{
    for (const char *c = each->value; c && *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("/.:,+@_ -", *c))
            return true;
    return each->before;
}

static void add_assignments(struct buf *b, const struct module *m)
{
    bool more = false;
    EACH (each, m->assignments)
        more |= needs_more_than_assign(each);
    buf_add(b, m->assignments.n ? ASSIGN : "");
    buf_add(b, more ? ASSIGN_TEXT : "");
    EACH (each, m->assignments) {
        if (!each->value)
            buf_fmt(b, "assign(\"%s\", false)\n", each->name);
        else if (each->before)
            CALL(b, "extend", each->name, each->value, each->before, each->after);
        else
            CALL(b, needs_more_than_assign(each) ? "assign_text" : "assign", each->name,
                 each->value);
    }
}

/* It needs no `conflict`: Lmod holds one version of a name at a time. */
static const char *modulefile(struct arena *a, const struct module *m, const char *opened)
{
    struct buf b = {.arena = a};
    buf_add(&b, HEADER "\n");
    CALL(&b, "help", strs_join(a, m->help, "\n"));
    EACH (line, m->whatis)
        CALL(&b, "whatis", *line);
    buf_char(&b, '\n');
    EACH (family, m->families)
        CALL(&b, "family", *family);
    EACH (need, m->needs)
        buf_fmt(&b, "if os.getenv(\"%s\") ~= \"%s\" then depends_on(\"%s\") end\n",
                alias_variable(a, *need), (*need)->name, (*need)->name);
    if (opened)
        CALL(&b, "prepend_path", "MODULEPATH", opened);
    buf_add(&b, m->keeps_system_pages ? BEFORE_PAGES : "");
    EACH (change, m->list_items)
        CALL(&b, change->action == ENV_PREPEND ? "prepend_path" : "append_path", change->name,
             change->value, str_eq(change->separator, ":") ? NULL : change->separator);
    buf_add(&b, m->keeps_system_pages ? AFTER_PAGES : "");
    add_assignments(&b, m);
    return buf_text(&b);
}

static const char *modulerc(struct arena *a, module_entries siblings, module_aliases aliases)
{
    struct buf b = {.arena = a};
    buf_add(&b, HEADER);
    EACH (alias, aliases)
        if (str_eq(alias->alias, DEFAULT_ALIAS))
            CALL(&b, "module_version", alias->entry->name, alias->alias);
        else
            CALL(&b, "hide_version", str_fmt(a, "%s/%s", alias->entry->node->name, alias->alias));
    EACH (entry, siblings)
        if ((*entry)->hidden)
            CALL(&b, "hide_version", (*entry)->name);
    return buf_text(&b);
}

/* Lmod forgets a name that module_version gave: it would neither unload the module by that name nor
 * find its like after a swap. A link would not do either, since it may change before unloading. */
static const char *alias_file(struct arena *a, const struct module_alias *alias)
{
    const char *variable = alias_variable(a, alias->entry);
    return str_fmt(a,
                   HEADER "local name = mode() == \"unload\" and os.getenv(\"%s\") or \"%s\"\n"
                          "local file = myFileName():gsub(\"[^/]*/[^/]*$\", name .. \".lua\")\n"
                          "if isFile(file) then assert(loadfile(file))() end\n"
                          "setenv(\"%s\", name)\n",
                   variable, alias->entry->name, variable);
}

const struct module_system LUA_MODULES = {"lua", ".lua", modulefile, modulerc, alias_file};
