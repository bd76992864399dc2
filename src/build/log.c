#include "build/log.h"

#include "graph/private.h"
#include "util/fs.h"

/* A longer line is written in parts, so that no output takes much memory. */
enum { LONGEST_LINE = 1 << 20 };

struct filter {
    private_texts values;
    int log_fd;
    struct buf waiting; /* a value may go on in the next piece of output */
};

strs log_environment(struct arena *a, const struct plan *plan)
{
    strs lines = {0};
    EACH (line, plan->env) {
        int name = (int)strcspn(*line, "=");
        const char *shown = private_hide(a, plan->private_values, *line);
        /* A value may be a part of some variable's name. */
        PUSH(a, lines, str_fmt(a, "%.*s%s", name, *line, strchrnul(shown, '=')));
    }
    return lines;
}

static void write_first(struct filter *f, size_t length)
{
    struct arena scratch = {0};
    struct buf lines = {.arena = &scratch};
    buf_add_n(&lines, f->waiting.bytes, length);
    const char *text = private_hide(&scratch, f->values, buf_lines(&lines));
    fs_write_all(f->log_fd, text, strlen(text));
    f->waiting.n -= length;
    memmove(f->waiting.bytes, f->waiting.bytes + length, f->waiting.n);
    arena_free(&scratch);
}

static void take_output(void *context, const char *bytes, size_t length)
{
    struct filter *f = context;
    const char *last = memrchr(bytes, '\n', length);
    buf_add_n(&f->waiting, bytes, length);
    if (last)
        write_first(f, f->waiting.n - (size_t)(bytes + length - last - 1));
    else if (f->waiting.n > LONGEST_LINE)
        write_first(f, f->waiting.n);
}

bool log_run(struct arena *a, const struct plan *plan, struct proc *p, int log_fd, struct diag *d)
{
    struct filter f = {plan->private_values, log_fd, {.arena = a}};
    struct proc own = *p;
    own.log_fd = f.values.n ? 0 : log_fd;
    own.sink = take_output;
    own.context = &f;
    bool ok = proc_run(a, &own, d);
    if (f.waiting.n)
        write_first(&f, f.waiting.n);
    p->status = own.status;
    return ok;
}

enum { MOST_LINES = 10, WIDEST_LINE = 300 };

static const char *const SIGNS[] = {
    "error: ",
    "error #",
    "Error: ",
    "ERROR: ",
    "CMake Error",
    "fatal: ",
    "FAILED",
    "FAIL: ",
    "undefined reference",
    "multiple definition",
    "cannot find -l",
    ": not found",
    "command not found",
    "No rule to make target",
    "missing separator",
    "Permission denied",
    "No space left",
    "Segmentation fault",
};

static bool is_error(const char *line)
{
    /* configure tries things that are meant to fail, and test suites count their failures. */
    if (str_starts(line, "checking ") || str_starts(line, "-- ") || str_starts(line, "# ") ||
        strstr(line, "warning: "))
        return false;
    for (size_t i = 0; i < COUNT(SIGNS); i++)
        if (strstr(line, SIGNS[i]))
            return true;
    return false;
}

/* A build's output is not ours to trust with the user's terminal. */
static const char *printable(struct arena *a, const char *line)
{
    char *text = str_fmt(a, "%.*s%s", WIDEST_LINE, line, strlen(line) > WIDEST_LINE ? "..." : "");
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = ' ';
    return text;
}

strs log_first_errors(struct arena *a, const char *output)
{
    strs lines = str_split(a, output, "\r\n"), shown = {0};
    size_t next = 0;
    for (size_t i = 0; i < lines.n && shown.n < MOST_LINES; i++) {
        /* Compilers and CMake go on with an error in indented lines. */
        bool continues = shown.n && i == next && *lines.at[i] == ' ';
        /* Under -j, what make has just given up on may be far from the end. */
        bool gives_up = !shown.n && str_starts(lines.at[i], "make") &&
                        strstr(lines.at[i], ": *** ") && i + MOST_LINES < lines.n;
        if (gives_up && i)
            PUSH(a, shown, printable(a, lines.at[i - 1]));
        bool is_new = is_error(lines.at[i]) && !strs_has(shown, printable(a, lines.at[i]));
        if (continues || gives_up || is_new) {
            PUSH(a, shown, printable(a, lines.at[i]));
            next = i + 1;
        }
    }
    /* What was said last is kept too: the cause may have been given in words that we do not know.
     */
    size_t tail = shown.n ? 1 : MOST_LINES;
    for (size_t i = lines.n > tail ? lines.n - tail : 0; i < lines.n; i++)
        if (i >= next)
            PUSH(a, shown, printable(a, lines.at[i]));
    return shown;
}
