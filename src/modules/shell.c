#include "modules/shell.h"

#include "util/fs.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

static const struct {
    const char *program;
    enum shell shell;
} PROGRAMS[] = {{"sh", SHELL_SH},  {"bash", SHELL_SH}, {"dash", SHELL_SH},  {"ksh", SHELL_SH},
                {"zsh", SHELL_SH}, {"csh", SHELL_CSH}, {"tcsh", SHELL_CSH}, {"fish", SHELL_FISH}};

bool shell_from_program(const char *program, enum shell *out)
{
    const char *name = path_base(program);
    for (size_t i = 0; i < COUNT(PROGRAMS); i++)
        if (str_eq(name + (*name == '-'), PROGRAMS[i].program)) {
            *out = PROGRAMS[i].shell;
            return true;
        }
    return false;
}

/* $SHELL is the login shell, which need not be the one that runs `eval`. */
enum shell shell_of_caller(struct arena *a)
{
    enum shell shell = SHELL_SH;
    const char *parent = fs_read_or_null(a, str_fmt(a, "/proc/%d/comm", getppid()));
    if (!shell_from_program(str_trim(a, str_or(parent, "")), &shell))
        shell_from_program(str_or(getenv("SHELL"), ""), &shell);
    return shell;
}

/* Quotes would not stop csh from reading `!`, so it gets backslashes. A
 * newline cannot pass through backquotes as itself; tcsh has the form used here from 6.24. */
const char *shell_csh_word(struct arena *a, const char *text)
{
    struct buf b = {.arena = a};
    for (const char *c = text; *c; c++) {
        if (*c == '\n')
            buf_add(&b, "$'\\n'");
        else if (isprint((unsigned char)*c) && !isalnum((unsigned char)*c) &&
                 !strchr("_-+:,./@", *c))
            buf_fmt(&b, "\\%c", *c);
        else if (iscntrl((unsigned char)*c))
            buf_fmt(&b, "'%c'", *c);
        else
            buf_char(&b, *c);
    }
    return *text ? buf_text(&b) : "''";
}

static const char *fish_word(struct arena *a, const char *text)
{
    text = str_replace_chars(a, str_replace_chars(a, text, "\\", "\\\\"), "'", "\\'");
    return str_fmt(a, "'%s'", str_replace_chars(a, text, "\n", "'\\n'"));
}

const char *shell_assignment(struct arena *a, enum shell shell, const char *name, const char *value)
{
    if (shell == SHELL_SH)
        return value ? str_fmt(a, "export %s=%s;", name, str_shell_word(a, value))
                     : str_fmt(a, "unset %s;", name);
    if (shell == SHELL_CSH)
        return value ? str_fmt(a, "setenv %s %s;", name, shell_csh_word(a, value))
                     : str_fmt(a, "unsetenv %s;", name);
    /* fish fails when asked to erase what is not there. */
    return value ? str_fmt(a, "set -gx %s %s;", name, fish_word(a, value))
                 : str_fmt(a, "set -g %s; set -eg %s;", name, name);
}
