#include "modules/tcl.h"

#define HEADER "#%Module1.0\n" TCL_SIGNATURE

/* One Tcl word that is exactly `text`. Braces are escaped too, as the word may stand in a body. */
static const char *word(struct arena *a, const char *text)
{
    struct buf b = {.arena = a};
    buf_char(&b, '"');
    for (const char *c = text; *c; c++) {
        if ((unsigned char)*c < ' ')
            buf_fmt(&b, "\\%03o", (unsigned)*c);
        else if (strchr("\\\"$[]{}", *c))
            buf_fmt(&b, "\\%c", *c);
        else
            buf_char(&b, *c);
    }
    buf_char(&b, '"');
    return buf_text(&b);
}

/* Modules 5.2 hands a newline or a `~` to the shell unquoted, where one would start a command and
 * the other a home folder. So setenv gets spaces for newlines, and sh is then told the real value.
 */
static void add_exact_value(struct buf *b, const struct env_change *change)
{
    struct arena *a = b->arena;
    const char *code = str_fmt(a, "export %s=%s;", change->name, str_shell_word(a, change->value));
    buf_fmt(b,
            "if {[module-info mode load] && [module-info shelltype] eq \"sh\"} {puts stdout %s}\n",
            word(a, code));
}

static void add_change(struct buf *b, const struct env_change *change)
{
    const char *value = word(b->arena, str_replace_chars(b->arena, change->value, "\n", " "));
    if (change->action == ENV_SET) {
        buf_fmt(b, "setenv %s %s\n", change->name, value);
        if (strpbrk(change->value, "\n~"))
            add_exact_value(b, change);
    } else if (change->action == ENV_UNSET) {
        buf_fmt(b, "unsetenv %s\n", change->name);
    } else {
        buf_add(b, change->action == ENV_PREPEND ? "prepend-path" : "append-path");
        if (!str_eq(change->separator, ":"))
            buf_fmt(b, " --delim %s", word(b->arena, change->separator));
        buf_fmt(b, " %s %s\n", change->name, value);
    }
}

const char *tcl_modulefile(struct arena *a, const struct module *m)
{
    struct buf b = {.arena = a};
    buf_add(&b, HEADER "\nproc ModulesHelp {} {\n");
    EACH (line, m->help)
        buf_fmt(&b, "    puts stderr %s\n", word(a, *line));
    buf_add(&b, "}\n\n");
    EACH (line, m->whatis)
        buf_fmt(&b, "module-whatis %s\n", word(a, *line));
    buf_fmt(&b, "\nconflict %s\n", m->package);
    /* depends-on came with Modules 5.1. */
    EACH (name, m->needs)
        buf_fmt(&b,
                "if {[llength [info commands depends-on]]} {depends-on %s} else {module load %s}\n",
                *name, *name);
    buf_char(&b, '\n');
    EACH (change, m->env)
        add_change(&b, change);
    return buf_text(&b);
}

const char *tcl_modulerc(struct arena *a, module_aliases aliases)
{
    struct buf b = {.arena = a};
    buf_add(&b, HEADER);
    EACH (alias, aliases)
        buf_fmt(&b, "module-version %s %s\n", alias->module, alias->alias);
    return buf_text(&b);
}
