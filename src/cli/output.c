#include "cli/output.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { VERB_WIDTH = 11 };

bool is_terminal(FILE *stream)
{
    static signed char known[STDERR_FILENO + 1];
    signed char *answer = &known[stream == stdout ? STDOUT_FILENO : STDERR_FILENO];
    if (!*answer)
        *answer = isatty(fileno(stream)) && !str_eq(getenv("TERM"), "dumb") ? 1 : -1;
    return *answer > 0;
}

const char *styled(struct arena *a, FILE *stream, enum style style, const char *text)
{
    if (!is_terminal(stream) || *str_or(getenv("NO_COLOR"), ""))
        return text;
    return str_fmt(a, "\033[%dm%s\033[0m", style, text);
}

size_t terminal_width(FILE *stream)
{
    struct winsize size;
    return is_terminal(stream) && ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

/* What stands in backquotes is for copying, and counts as one word. */
static size_t word_length(const char *text)
{
    size_t n = 0;
    while (text[n] && text[n] != ' ' && text[n] != '\n') {
        const char *end = text[n] == '`' ? strchr(text + n + 1, '`') : NULL;
        n = end ? (size_t)(end - text) + 1 : n + 1;
    }
    return n;
}

const char *wrapped(struct arena *a, const char *text, size_t column, size_t indent, size_t width)
{
    if (!width)
        return text;
    struct buf b = {.arena = a};
    for (size_t gap = 0; text[gap = strspn(text, " ")];) {
        size_t length = word_length(text + gap);
        if (!length || (b.n && column > indent && column + gap + length > width)) {
            buf_fmt(&b, "\n%*s", (int)indent, "");
            column = indent;
            text += gap + !length;
            gap = 0;
        }
        buf_add_n(&b, text, gap + length);
        column += gap + length;
        text += gap + length;
    }
    return buf_text(&b);
}

/* A label in colour, and prose that is wrapped on a terminal. */
static void print_labelled(struct arena *a, enum style style, const char *label, const char *text)
{
    fprintf(stderr, "%s %s\n", styled(a, stderr, style, label),
            wrapped(a, text, strlen(label) + 1, 2, terminal_width(stderr)));
}

bool print_json(struct arena *a, json_t *value)
{
    fputs(json_pretty(a, value), stdout);
    return true;
}

void print_diag(const struct diag *d, const char *about)
{
    struct arena *a = d->arena;
    fflush(stdout);
    const char *place = loc_prefix(a, d->loc);
    print_labelled(a, STYLE_RED, "error:",
                   str_fmt(a, "%s%s%s%s", str_or(about, ""), about ? ": " : "", place, d->message));
    EACH (note, d->notes)
        fprintf(stderr, "  %s\n", *note);
    EACH (hint, d->hints)
        print_labelled(a, STYLE_CYAN, "hint:", *hint);
}

void print_warnings(struct diag *d)
{
    EACH (warning, d->warnings)
        print_labelled(d->arena, STYLE_YELLOW, "warning:", *warning);
    d->warnings.n = 0;
}

void print_status(struct arena *a, const char *verb, const char *format, ...)
{
    va_list rest;
    va_start(rest, format);
    const char *text = str_vfmt(a, format, rest);
    va_end(rest);
    fflush(stdout);
    fprintf(stderr, "%s %s\n", styled(a, stderr, STYLE_GREEN, str_fmt(a, "%*s", VERB_WIDTH, verb)),
            wrapped(a, text, VERB_WIDTH + 1, VERB_WIDTH + 1, terminal_width(stderr)));
}

const char *env_assignment(struct arena *a, const char *line)
{
    int name = (int)strcspn(line, "=") + 1;
    return str_fmt(a, "%.*s%s", name, line, str_shell_word(a, line + name));
}

json_t *variables_to_json(struct arena *a, strs env)
{
    json_t *object = json_object();
    EACH (line, env) {
        size_t name = strcspn(*line, "=");
        json_put(object, str_ndup(a, *line, name), *line + name + 1);
    }
    return object;
}

json_t *hashes_to_json(nodes list)
{
    json_t *hashes = json_array();
    EACH (node, list)
        json_array_append_new(hashes, json_text((*node)->hash));
    return hashes;
}

const char *date_text(struct arena *a, double since_epoch)
{
    char text[32] = "";
    struct tm local;
    if (localtime_r(&(time_t){(time_t)since_epoch}, &local))
        strftime(text, sizeof text, "%Y-%m-%d %H:%M", &local);
    return str_dup(a, text);
}

const char *seconds_text(struct arena *a, double seconds)
{
    long whole = (long)seconds;
    if (seconds < 1)
        return str_fmt(a, "%.0fms", seconds * 1000);
    if (seconds < 60)
        return str_fmt(a, "%.1fs", seconds);
    return str_fmt(a, "%ldm%02lds", whole / 60, whole % 60);
}

const char *bytes_text(struct arena *a, double bytes)
{
    if (bytes < 1024)
        return str_fmt(a, "%.0f B", bytes);
    if (bytes < 1024 * 1024)
        return str_fmt(a, "%.0f KiB", bytes / 1024);
    if (bytes < 1024 * 1024 * 1024)
        return str_fmt(a, "%.1f MiB", bytes / (1024 * 1024));
    return str_fmt(a, "%.1f GiB", bytes / (1024 * 1024 * 1024));
}

bool ask(const char *question, const char *done, struct diag *d)
{
    char answer[16] = "";
    fprintf(stderr, "%s [y/N] ", question);
    bool answered = fgets(answer, sizeof answer, stdin);
    if (!answered || !isatty(STDIN_FILENO))
        fputc('\n', stderr);
    if (!answered) {
        diag_input(d, "there was no answer, so nothing was %s", done);
        return diag_hint(d, "-y goes on without asking");
    }
    return tolower((unsigned char)*answer) == 'y' || diag_fail(d, "nothing was %s", done);
}
