/* Modulefiles in Tcl, for Environment Modules 4 and 5. Lmod can read them too. */
#include "modules/helpers.h"
#include "modules/module.h"
#include "util/fs.h"

#include <ctype.h>

#define HEADER "#%Module1.0\n#" MODULE_SIGNATURE

static bool needs_quotes(const char *text)
{
    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("/._+-:,@=", *c))
            return true;
    return !*text;
}

/* Adds a space, and one Tcl word that is exactly `text`. Braces are escaped too, as the word may
 * stand in a body. */
static void add_word(struct buf *b, const char *text)
{
    if (!needs_quotes(text)) {
        buf_char(b, ' ');
        buf_add(b, text);
        return;
    }
    buf_add(b, " \"");
    while (*text) {
        size_t plain = 0;
        while ((unsigned char)text[plain] >= ' ' && !strchr("\\\"$[]{}", text[plain]))
            plain++;
        buf_add_n(b, text, plain);
        text += plain;
        if (*text) {
            buf_fmt(b, (unsigned char)*text < ' ' ? "\\%03o" : "\\%c", *text);
            text++;
        }
    }
    buf_char(b, '"');
}

static void add_line(struct buf *b, const char *start, const char *text)
{
    buf_add(b, start);
    add_word(b, text);
    buf_char(b, '\n');
}

/* Commands, variables and values each stand in a column. */
static void add_change(struct buf *b, const char *command, const char *name, const char *value)
{
    buf_fmt(b, value ? "%-13s %-17s" : "%-13s %s", command, name);
    if (value)
        add_word(b, value);
}

static void add_list_items(struct buf *b, const char *indent, env_changes changes)
{
    EACH (change, changes) {
        struct buf command = {.arena = b->arena};
        buf_add(&command, change->action == ENV_PREPEND ? "prepend-path" : "append-path");
        if (!str_eq(change->separator, ":")) {
            buf_add(&command, " --delim");
            add_word(&command, change->separator);
        }
        buf_add(b, indent);
        add_change(b, buf_text(&command), change->name, change->value);
        buf_char(b, '\n');
    }
}

static void add_assignment(struct buf *b, const struct assignment *each)
{
    const char *command = each->before ? "extend-env" : each->value ? "pushenv" : "hide-env";
    add_change(b, command, each->name, each->value);
    if (each->before) {
        add_word(b, each->before);
        add_word(b, each->after);
    }
    buf_char(b, '\n');
}

static void add_relations(struct buf *b, const struct module *m)
{
    const struct module_entry *entry = m->entry;
    EACH (target, m->targets)
        add_line(b, "require-cpu", *target);
    add_line(b, "conflict", entry->node->name);
    EACH (family, m->families)
        add_line(b, "family", *family);
    /* Unlike Lmod, Modules would leave it loaded when its level goes out of view. */
    if (m->stack)
        add_line(b, "prereq", m->stack);
    if (entry->parent)
        add_line(b, "prereq", entry_prerequisite(entry));
    EACH (need, m->needs)
        add_line(b, "depends-on", (*need)->name);
}

static const char *modulefile(struct arena *a, const struct module *m, strs opened)
{
    struct buf b = {.arena = a};
    add_line(&b, HEADER "source", helpers_path(a, m->root, TCL_MODULES.name));
    if (m->targets.n)
        add_line(&b, "source", helpers_refusal_path(a, m->root, TCL_MODULES.name));
    buf_add(&b, "\nproc ModulesHelp {} {\n");
    EACH (line, m->help)
        add_line(&b, "    puts stderr", *line);
    buf_add(&b, "}\n\n");
    EACH (line, m->whatis)
        add_line(&b, "module-whatis", *line);
    buf_char(&b, '\n');
    add_relations(&b, m);
    buf_char(&b, '\n');
    EACH (folder, opened) {
        add_change(&b, "prepend-path", "MODULEPATH", *folder);
        buf_char(&b, '\n');
    }
    add_list_items(&b, "", m->list_items);
    if (m->man_pages.n) {
        buf_add(&b, "keep-system-man-pages {\n");
        add_list_items(&b, "    ", m->man_pages);
        buf_add(&b, "}\n");
    }
    buf_add(&b, m->assignments.n ? "\n" : "");
    EACH (each, m->assignments)
        add_assignment(&b, each);
    return buf_text(&b);
}

static void add_alias(struct buf *b, const struct module_alias *alias)
{
    if (!alias->by_cpu.n) {
        buf_fmt(b, "module-version %s %s\n", alias->entry->name, alias->alias);
        return;
    }
    buf_add(b, "set runs [split [lindex [array get ::env " CPU_VARIABLE "] 1] :]\n");
    EACH (entry, alias->by_cpu) {
        buf_add(b, entry == alias->by_cpu.at ? "if {" : "} elseif {");
        EACH (target, (*entry)->targets)
            buf_fmt(b, "%s{%s} in $runs", target == (*entry)->targets.at ? "" : " && ", *target);
        buf_fmt(b, "%s} {\n    module-version %s %s\n", (*entry)->targets.n ? "" : "$runs ne {}",
                (*entry)->name, alias->alias);
    }
    buf_fmt(b, "} else {\n    module-version %s %s\n}\n", alias->entry->name, alias->alias);
}

/* Modules hides by name, which would take the upstream's own module out of `avail` too. */
static void add_borrowed(struct buf *b, const char *level_folder, const struct module_entry *entry)
{
    buf_fmt(
        b,
        "if {[llength [info commands module-hide]] && [module-info command] ne {avail}} {\n"
        "    module-hide %s\n"
        "} elseif {[llength [info commands hide-modulefile]] && ![llength [info commands module-info]]} {\n",
        entry->name);
    add_line(b, "    hide-modulefile", path_join(b->arena, level_folder, entry->name));
    buf_add(b, "}\n");
}

/* The first way to hide came with Modules 4.6, and the second is Lmod's. */
static void add_hiding(struct buf *b, const char *level_folder, const struct module_entry *entry)
{
    if (entry->tenure == TENURE_UNSEEN) {
        buf_fmt(b, "if {[llength [info commands module-hide]]} {module-hide %s}\n", entry->name);
        buf_add(b, "if {[llength [info commands hide-version]]} {hide-modulefile");
        add_word(b, path_join(b->arena, level_folder, entry->name));
        buf_add(b, "}\n");
    } else if (entry->borrowed) {
        add_borrowed(b, level_folder, entry);
    } else if (entry->hidden) {
        buf_fmt(b,
                "if {[llength [info commands module-hide]]} {module-hide --soft %s}\n"
                "if {[llength [info commands hide-version]]} {hide-version %s}\n",
                entry->name, entry->name);
    }
}

/* Opens a block for when a stack of this root is loaded, whose tree is then `$stack`. */
static void add_if_in_stack(struct buf *b, const char *stack_trees)
{
    buf_add(b, "set stack [lindex [array get ::env " STACK_VARIABLE "] 1]\nif {[string first");
    add_word(b, stack_trees);
    buf_add(b, " $stack] == 0} {\n");
}

/* Modules hides by name, so one that the stack has too is left alone. */
static void add_giving_way(struct buf *b, const struct module_folder *folder)
{
    add_if_in_stack(b, folder->stack_trees);
    buf_add(b, "    foreach name {");
    EACH (entry, folder->siblings)
        buf_fmt(b, "%s%s", entry == folder->siblings.at ? "" : " ", (*entry)->name);
    buf_fmt(
        b,
        "} {\n"
        "        if {[llength [info commands module-hide]] && ![file exists $stack/%s/$name]} {\n"
        "            module-hide --soft $name\n"
        "        }\n"
        "    }\n"
        "} else {\n",
        level_dir(b->arena, ".", TCL_MODULES.name, folder->level));
}

static const char *modulerc(struct arena *a, const struct module_folder *folder)
{
    struct buf b = {.arena = a};
    buf_add(&b, HEADER);
    if (folder->stack_trees)
        add_giving_way(&b, folder);
    EACH (alias, folder->aliases)
        add_alias(&b, alias);
    EACH (entry, folder->siblings)
        add_hiding(&b, level_dir(a, folder->tree, TCL_MODULES.name, folder->level), *entry);
    buf_add(&b, folder->stack_trees ? "}\n" : "");
    return buf_text(&b);
}

static const char *stack_file(struct arena *a, const char *name, const char *tree)
{
    struct buf b = {.arena = a};
    add_line(&b, HEADER "module-whatis", str_fmt(a, "Short names lead to the builds of %s", name));
    buf_add(&b, "conflict " STACK_PACKAGE "\n");
    add_line(&b, "setenv " STACK_VARIABLE, tree);
    add_line(&b, "prepend-path MODULEPATH", level_dir(a, tree, TCL_MODULES.name, CORE_LEVEL));
    return buf_text(&b);
}

static const char *stack_default(struct arena *a, const char *name)
{
    return str_fmt(a, "%smodule-version " STACK_PACKAGE "/%s " DEFAULT_ALIAS "\n", HEADER, name);
}

static const char *stack_guard(struct arena *a, const char *stack_trees)
{
    struct buf b = {.arena = a};
    buf_add(&b,
            "# While one of this root's stacks is loaded, no other module of the root can be.\n");
    add_if_in_stack(&b, stack_trees);
    buf_add(
        &b,
        "    if {[module-info mode load] && [string first $stack/ $ModulesCurrentModulefile] != 0} {\n"
        "        set message \"[module-info name] is not part of " STACK_PACKAGE
        "/[file tail $stack], which is loaded\"\n"
        "        if {[info exists ::ModuleTool] && $::ModuleTool eq {Lmod}} {\n"
        "            error $message\n"
        "        }\n"
        "        puts stderr \"ERROR: $message\"\n"
        "        break\n"
        "    }\n"
        "}\n");
    return buf_text(&b);
}

const struct module_system TCL_MODULES = {.name = "tcl",
                                          .extension = "",
                                          .modulefile = modulefile,
                                          .modulerc = modulerc,
                                          .stack_file = stack_file,
                                          .stack_default = stack_default,
                                          .stack_guard = stack_guard};
