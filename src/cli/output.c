#include "cli/output.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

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

const char *wrapped(struct arena *a, const char *text, size_t column, size_t indent, size_t width)
{
    if (!width)
        return text;
    struct buf b = {.arena = a};
    strs words = str_split(a, text, " \n");
    EACH (word, words) {
        if (word != words.at && column + 1 + strlen(*word) > width) {
            buf_fmt(&b, "\n%*s", (int)indent, "");
            column = indent;
        } else if (word != words.at) {
            buf_char(&b, ' ');
            column++;
        }
        buf_add(&b, *word);
        column += strlen(*word);
    }
    return buf_text(&b);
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
    fprintf(stderr, "%s ", styled(a, stderr, STYLE_RED, "error:"));
    if (about)
        fprintf(stderr, "%s: ", about);
    if (d->loc.file)
        fprintf(stderr, "%s:%u:%u: ", d->loc.file, d->loc.line, d->loc.column);
    fprintf(stderr, "%s\n", d->message);
    EACH (note, d->notes)
        fprintf(stderr, "  %s\n", *note);
    EACH (hint, d->hints)
        fprintf(stderr, "%s %s\n", styled(a, stderr, STYLE_CYAN, "hint:"), *hint);
}

void print_warnings(struct diag *d)
{
    EACH (warning, d->warnings)
        fprintf(stderr, "%s %s\n", styled(d->arena, stderr, STYLE_YELLOW, "warning:"), *warning);
    d->warnings.n = 0;
}

void print_status(struct arena *a, const char *verb, const char *format, ...)
{
    va_list rest;
    va_start(rest, format);
    const char *text = str_vfmt(a, format, rest);
    va_end(rest);
    fprintf(stderr, "%s %s\n", styled(a, stderr, STYLE_GREEN, str_fmt(a, "%11s", verb)), text);
}

const char *env_assignment(struct arena *a, const char *line)
{
    int name = (int)strcspn(line, "=") + 1;
    return str_fmt(a, "%.*s%s", name, line, str_shell_word(a, line + name));
}

json_t *env_to_json(struct arena *a, strs env)
{
    json_t *object = json_object();
    EACH (line, env) {
        size_t name = strcspn(*line, "=");
        json_put(object, str_ndup(a, *line, name), *line + name + 1);
    }
    return object;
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
