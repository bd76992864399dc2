/* Modulefiles in Tcl, for Environment Modules 4 and 5. Lmod can read them too. */
#include "modules/module.h"

#define HEADER "#%Module1.0\n#" MODULE_SIGNATURE

/* pushenv would do, but Modules 4 lacks it and 5.2 cuts an old value at its first colon. While
 * unloading, `unsetenv NAME VALUE` sets a variable and `setenv` unsets it.
 * Modules 5.2 hands a newline, `~` and `=` to the shell unquoted, where they would start a command,
 * a home folder or, in zsh, a program's name. So it gets spaces, and the shell is told the real
 * value. */
static const char ASSIGN[] =
    "\n# `assign NAME ?VALUE?` is pushenv for any text. A value is a list of none or one.\n"
    "proc valueOf {name} {\n"
    "    if {[info exists ::env($name)] && [getenv $name -] eq $::env($name)} {\n"
    "        list $::env($name)\n"
    "    }\n"
    "}\n"
    "proc store {name value} {\n"
    "    set text [lindex $value 0]\n"
    "    if {[regexp {\\n|(^|:)[~=]} $text] || ([module-info shelltype csh] && [regexp {\\[} $text])} {\n"
    "        switch -- [module-info shelltype] {\n"
    "            sh {puts stdout \"export $name='[string map {' '\\\\''} $text]';\"}\n"
    "            fish {puts stdout \"set -gx $name '[string map {' \\\\' \\\\ \\\\\\\\} $text]';\"}\n"
    "            csh {puts stdout \"setenv $name [regsub -all {[\\t -/:-@[-^`\\{-~]} [string map {\\n { }} $text] {\\\\&}];\"}\n"
    "        }\n"
    "        if {[module-info shelltype] in {sh fish csh}} {regsub -all {[[\\n~=]} $text { } text}\n"
    "    }\n"
    "    if {[module-info mode load]} {\n"
    "        if {[llength $value]} {setenv $name $text} else {unsetenv $name}\n"
    "    } elseif {[llength $value]} {unsetenv $name $text} else {setenv $name {}}\n"
    "}\n"
    "proc assign {name args} {\n"
    "    set lmod [expr {[info exists ::ModuleTool] && $::ModuleTool eq {Lmod}}]\n"
    "    if {$lmod || !([module-info mode load] || [module-info mode remove])} {\n"
    "        if {![llength $args]} {return [unsetenv $name]}\n"
    "        set line [string map {\\n { }} [lindex $args 0]]\n"
    "        return [[expr {$lmod ? {pushenv} : {setenv}}] $name $line]\n"
    "    }\n"
    "    set hex [lindex [valueOf __HPCPKG_WAS_$name] 0]\n"
    "    set was [encoding convertfrom utf-8 [binary format H* $hex]]\n"
    "    set at [lsearch -exact -index 0 $was [module-info name]]\n"
    "    if {[module-info mode load]} {\n"
    "        lappend was [list [module-info name] [valueOf $name]]\n"
    "        store $name $args\n"
    "    } else {\n"
    "        set old [lindex $was $at 1]\n"
    "        if {$at >= 0} {set was [lreplace $was $at $at]}\n"
    "        if {$at >= 0 && $at < [llength $was]} {lset was $at 1 $old} else {store $name $old}\n"
    "    }\n"
    "    binary scan [encoding convertto utf-8 $was] H* hex\n"
    "    store __HPCPKG_WAS_$name [lrange $hex 0 end]\n"
    "}\n\n";

static const char EXTEND[] =
    "proc extend {name alone before after} {\n"
    "    set old [lindex [array get ::env $name] 1]\n"
    "    if {$old eq {}} {assign $name $alone} else {assign $name $before$old$after}\n"
    "}\n\n";

/* The first module to set MANPATH adds an empty item, and the last to go takes it away. */
static const char BEFORE_PAGES[] =
    "set sharing [lindex [array get ::env __HPCPKG_MANPATH] 1]\n"
    "set alone [expr {[module-info mode load] ? [lindex [array get ::env MANPATH] 1] eq {}\n"
    "                                         : $sharing eq [module-info name]}]\n";
static const char AFTER_PAGES[] =
    "if {$alone} {append-path MANPATH {}}\n"
    "if {$alone || $sharing ne {}} {append-path __HPCPKG_MANPATH [module-info name]}\n";

/* Adds a space, and one Tcl word that is exactly `text`. Braces are escaped too, as the word may
 * stand in a body. */
static void add_word(struct buf *b, const char *text)
{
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

static void add_list_item(struct buf *b, const struct env_change *change)
{
    buf_add(b, change->action == ENV_PREPEND ? "prepend-path " : "append-path ");
    if (!str_eq(change->separator, ":")) {
        buf_add(b, "--delim");
        add_word(b, change->separator);
        buf_char(b, ' ');
    }
    add_line(b, change->name, change->value);
}

static void add_assignments(struct buf *b, const struct module *m)
{
    bool extends = false;
    EACH (each, m->assignments)
        extends |= each->before != NULL;
    buf_add(b, m->assignments.n ? ASSIGN : "");
    buf_add(b, extends ? EXTEND : "");
    EACH (each, m->assignments) {
        buf_add(b, each->before ? "extend " : "assign ");
        buf_add(b, each->name);
        if (each->value)
            add_word(b, each->value);
        if (each->before) {
            add_word(b, each->before);
            add_word(b, each->after);
        }
        buf_char(b, '\n');
    }
}

/* `family` and `depends-on` came with Modules 5.1. */
static void add_relations(struct buf *b, const struct module *m)
{
    const struct module_entry *entry = m->entry;
    buf_fmt(b, "\nconflict %s\n", entry->node->name);
    EACH (family, m->families) {
        const char *variable =
            str_fmt(b->arena, "MODULES_FAMILY_%s", str_env_name(b->arena, *family));
        buf_fmt(b,
                "if {[llength [info commands family]]} {\n"
                "    family %s\n"
                "} elseif {[module-info mode load] && [getenv %s {}] ne {}} {\n"
                "    error \"unload [getenv %s] first: only one %s can be loaded\"\n"
                "} else {\n"
                "    setenv %s %s\n"
                "}\n",
                *family, variable, variable, *family, variable, entry->node->name);
    }
    /* Unlike Lmod, Modules would leave it loaded when its level goes out of view. */
    if (entry->parent)
        buf_fmt(b, "prereq %s\n", entry->parent->name);
    EACH (need, m->needs)
        buf_fmt(b,
                "if {[llength [info commands depends-on]]} {depends-on %s} else {module load %s}\n",
                (*need)->name, (*need)->name);
}

static const char *modulefile(struct arena *a, const struct module *m, const char *opened)
{
    struct buf b = {.arena = a};
    buf_add(&b, HEADER "\nproc ModulesHelp {} {\n");
    EACH (line, m->help)
        add_line(&b, "    puts stderr", *line);
    buf_add(&b, "}\n\n");
    EACH (line, m->whatis)
        add_line(&b, "module-whatis", *line);
    add_relations(&b, m);
    buf_char(&b, '\n');
    if (opened)
        add_line(&b, "prepend-path MODULEPATH", opened);
    buf_add(&b, m->keeps_system_pages ? BEFORE_PAGES : "");
    EACH (change, m->list_items)
        add_list_item(&b, change);
    buf_add(&b, m->keeps_system_pages ? AFTER_PAGES : "");
    add_assignments(&b, m);
    return buf_text(&b);
}

/* The first way to hide came with Modules 4.6, and the second is Lmod's. */
static const char *modulerc(struct arena *a, module_entries siblings, module_aliases aliases)
{
    struct buf b = {.arena = a};
    buf_add(&b, HEADER);
    EACH (alias, aliases)
        buf_fmt(&b, "module-version %s %s\n", alias->entry->name, alias->alias);
    EACH (entry, siblings)
        if ((*entry)->hidden)
            buf_fmt(&b,
                    "if {[llength [info commands module-hide]]} {module-hide --soft %s}\n"
                    "if {[llength [info commands hide-version]]} {hide-version %s}\n",
                    (*entry)->name, (*entry)->name);
    return buf_text(&b);
}

const struct module_system TCL_MODULES = {"tcl", "", modulefile, modulerc, NULL};
