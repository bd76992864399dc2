#include "util/diag.h"

#include "util/suggest.h"

#include <errno.h>

void diag_clear(struct diag *d)
{
    *d = (struct diag){.arena = d->arena, .warnings = d->warnings};
}

void diag_set(struct diag *d, enum diag_kind kind, struct loc loc, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *message = str_vfmt(d->arena, format, args);
    va_end(args);
    diag_clear(d);
    d->kind = kind;
    d->message = message;
    d->loc = loc;
    if (loc.file)
        d->loc.file = str_dup(d->arena, loc.file);
}

void diag_set_errno(struct diag *d, const char *format, ...)
{
    const char *reason = strerror(errno);
    va_list args;
    va_start(args, format);
    const char *what = str_vfmt(d->arena, format, args);
    va_end(args);
    diag_set(d, DIAG_FAILED, NO_LOC, "%s: %s", what, reason);
}

void diag_append(struct diag *d, strs *list, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *line = str_vfmt(d->arena, format, args);
    va_end(args);
    PUSH(d->arena, *list, line);
}

const char *diag_line(const struct diag *d)
{
    struct buf b = {.arena = d->arena};
    if (d->loc.file)
        buf_fmt(&b, "%s:%u:%u: ", d->loc.file, d->loc.line, d->loc.column);
    buf_add(&b, str_or(d->message, "failed"));
    EACH (note, d->notes)
        buf_fmt(&b, "; %s", str_trim(d->arena, *note));
    return buf_text(&b);
}

void diag_offer(struct diag *d, const char *word, strs known, const char *noun)
{
    strs nearest = suggest_nearest(d->arena, word, known);
    EACH (each, nearest)
        *each = str_fmt(d->arena, "`%s`", *each);
    if (nearest.n)
        diag_hint(d, "did you mean %s?", strs_phrase(d->arena, nearest, "or", 4));
    else if (noun && known.n)
        diag_hint(d, "%s: %s", noun, strs_phrase(d->arena, known, "and", 24));
}
