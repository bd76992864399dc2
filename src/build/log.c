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
