/* Modulefiles in Tcl, for Environment Modules 4 and 5. Lmod can read them too. */
#include "modules/module.h"
#include "modules/procedures.h"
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
    strs above = STRS(b->arena, m->stack);
    if (entry->parent)
        PUSH(b->arena, above, entry_prerequisite(entry));
    if (above.n)
        buf_fmt(b, "comes-with %s\n", strs_join(b->arena, above, " "));
    EACH (need, m->needs)
        add_line(b, "depends-on", (*need)->name);
    if (m->includes.n)
        buf_fmt(b, "includes %s\n", strs_join(b->arena, m->includes, " "));
}

static const char *modulefile(struct arena *a, const struct module *m, strs opened)
{
    struct buf b = {.arena = a};
    add_line(&b, HEADER "source", procedures_path(a, m->root, TCL_MODULES.name));
    if (m->targets.n)
        add_line(&b, "source", procedures_refusal_path(a, m->root, TCL_MODULES.name));
    buf_add(&b, "\nproc ModulesHelp {} {\n");
    EACH (line, m->help)
        add_line(&b, "    puts stderr", *line);
    buf_add(&b, "}\n\n");
    EACH (line, m->whatis)
        add_line(&b, "module-whatis", *line);
    buf_char(&b, '\n');
    add_relations(&b, m);
    buf_char(&b, '\n');
    if (opened.n)
        add_line(&b, "open-level", strs_join(a, opened, ":"));
    add_list_items(&b, "", m->list_items);
    if (m->man_pages.n) {
        buf_add(&b, "keep-system-man-pages {\n");
        add_list_items(&b, "    ", m->man_pages);
        buf_add(&b, "}\n");
    }
    buf_add(&b, m->assignments.n ? "\n" : "");
    EACH (each, m->assignments)
        add_assignment(&b, each);
    EACH (notice, m->notices)
        add_line(&b, "notice", *notice);
    return buf_text(&b);
}

/* Sets a variable to that of the environment, or to nothing. */
static void add_reading(struct buf *b, const char *name, const char *variable)
{
    buf_fmt(b, "set %s [expr {[info exists ::env(%s)] ? $::env(%s) : {}}]\n", name, variable,
            variable);
}

/* The condition that the node is known to run the entry. */
static void add_runs(struct buf *b, const struct module_entry *entry)
{
    EACH (target, entry->targets)
        buf_fmt(b, "%s[string match *:%s:* $runs]", target == entry->targets.at ? "" : " && ",
                *target);
    buf_add(b, entry->targets.n ? "" : "$runs ne {}");
}

static void add_alias(struct buf *b, const struct module_alias *alias, bool as_listed)
{
    EACH (entry, alias->by_cpu) {
        buf_add(b, entry == alias->by_cpu.at ? "    if {" : " elseif {");
        add_runs(b, *entry);
        buf_fmt(b, "} {\n        module-version %s %s\n    }",
                entry_name(b->arena, *entry, as_listed), alias->alias);
    }
    buf_fmt(b, "%s    module-version %s %s\n%s", alias->by_cpu.n ? " else {\n    " : "",
            entry_name(b->arena, alias->entry, as_listed), alias->alias,
            alias->by_cpu.n ? "    }\n" : "");
}

static void add_listed_alias(struct buf *b, const struct module_alias *alias)
{
    bool everywhere = module_alias_is_listed_everywhere(alias);
    buf_add(b, everywhere ? "    " : "    if {$runs eq {}");
    for (size_t i = 0; !everywhere && i < alias->listed.n; i++) {
        buf_add(b, " || ");
        add_runs(b, alias->listed.at[i]);
    }
    buf_fmt(b, "%smodule-virtual %s/%s %s%s\n", everywhere ? "" : "} {", alias->entry->node->name,
            alias->alias, path_base(alias->entry->name), everywhere ? "" : "}");
}

/* A dependency's module is still found by whoever asks for its package. */
static bool hides_softly(const struct module_entry *entry)
{
    return entry->hidden && !entry->borrowed && entry->lifecycle != LIFECYCLE_UNSEEN;
}

/* To `module avail`, the short names are the modules. */
static void add_listing(struct buf *b, const struct module_folder *folder)
{
    EACH (entry, folder->siblings)
        if (!(*entry)->is_host_compiler || (*entry)->lifecycle == LIFECYCLE_UNSEEN)
            buf_fmt(b, "    module-hide %s%s\n", hides_softly(*entry) ? "--soft " : "",
                    (*entry)->name);
    EACH (alias, folder->aliases)
        if (alias->listed.n)
            add_listed_alias(b, alias);
    EACH (alias, folder->aliases)
        if (str_eq(alias->alias, DEFAULT_ALIAS))
            add_alias(b, alias, true);
}

/* Modules hides by name, and Lmod can by path, which leaves an upstream's own module in view. */
static void add_hiding(struct buf *b, const struct module_folder *folder,
                       const struct module_entry *entry)
{
    const char *level_folder = level_dir(b->arena, folder->tree, TCL_MODULES.name, folder->level);
    bool unseen = entry->borrowed || entry->lifecycle == LIFECYCLE_UNSEEN;
    if (!unseen && !entry->hidden)
        return;
    buf_add(b, unseen ? "    if {$lmod} {hide-modulefile" : "    if {$lmod} {hide-version");
    add_word(b, unseen ? path_join(b->arena, level_folder, entry->name) : entry->name);
    buf_fmt(b, "} elseif {$hides} {module-hide %s%s}\n", unseen ? "" : "--soft ", entry->name);
}

/* Opens a block for when a stack of this root is loaded, whose tree is then `$stack`. */
static void add_if_in_stack(struct buf *b, const char *stack_trees)
{
    add_reading(b, "stack", STACK_VARIABLE);
    buf_add(b, "if {[string first");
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
    buf_fmt(b,
            "} {\n"
            "        if {$hides && ![file exists $stack/%s/$name]} {module-hide --soft $name}\n"
            "    }\n"
            "} else",
            level_dir(b->arena, ".", TCL_MODULES.name, folder->level));
}

static bool depends_on_cpu(const struct module_folder *folder)
{
    EACH (entry, folder->siblings)
        if ((*entry)->targets.n)
            return true;
    return false;
}

/* Only Modules has `is-loaded` here, and from 4.6 on it can hide. */
static const char *modulerc(struct arena *a, const struct module_folder *folder)
{
    struct buf b = {.arena = a};
    buf_add(&b, HEADER "set lmod [expr {[info commands is-loaded] eq {}}]\n"
                       "set hides [expr {!$lmod && [info commands module-hide] ne {}}]\n");
    if (depends_on_cpu(folder))
        add_reading(&b, "runs", CPU_VARIABLE);
    if (folder->stack_trees)
        add_giving_way(&b, folder);
    buf_add(&b, "if {$hides && [module-info command] in {avail spider}} {\n");
    add_listing(&b, folder);
    buf_add(&b, "} else {\n");
    EACH (alias, folder->aliases)
        add_alias(&b, alias, false);
    EACH (entry, folder->siblings)
        add_hiding(&b, folder, *entry);
    buf_add(&b, "}\n");
    return buf_text(&b);
}

static const char *stack_file(struct arena *a, const char *root, const char *name)
{
    const char *tree = tree_dir(a, root, name);
    struct buf b = {.arena = a};
    add_line(&b, HEADER "module-whatis", str_fmt(a, "Short names lead to the builds of %s", name));
    buf_add(&b, "conflict " STACK_PACKAGE "\n");
    add_line(&b, "source", procedures_path(a, root, TCL_MODULES.name));
    add_line(&b, "setenv " STACK_VARIABLE, tree);
    /* Modules would keep the value until the command ends, which may go on to load others. */
    buf_add(&b, "if {[module-info mode remove]} {set ::env(" STACK_VARIABLE ") {}}\n");
    add_line(&b, "open-level", level_dir(a, tree, TCL_MODULES.name, CORE_LEVEL));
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
        "        hpcpkgRefuse \"[module-info name] is not part of " STACK_PACKAGE
        "/[file tail $stack], which is loaded\"\n"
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
