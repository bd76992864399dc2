#include "util/diag.h"

#include <ctype.h>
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

const char *loc_text(struct arena *a, struct loc loc)
{
    return loc.line ? str_fmt(a, "%s:%u", loc.file, loc.line) : loc.file;
}

const char *loc_prefix(struct arena *a, struct loc loc)
{
    if (!loc.file)
        return "";
    return loc.line ? str_fmt(a, "%s:%u: ", loc_text(a, loc), loc.column)
                    : str_fmt(a, "%s: ", loc.file);
}

const char *diag_line(const struct diag *d)
{
    struct buf b = {.arena = d->arena};
    buf_add(&b, loc_prefix(d->arena, d->loc));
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

enum { LONGEST_WORD = 64 };

static bool same_letter(char x, char y)
{
    return tolower((unsigned char)x) == tolower((unsigned char)y) ||
           (strchr("-_", x) && strchr("-_", y));
}

static size_t least(size_t x, size_t y)
{
    return x < y ? x : y;
}

/* Edits between two words, a swap of neighbours counting as one. */
static size_t distance(const char *x, size_t n, const char *y, size_t m)
{
    size_t rows[3][LONGEST_WORD + 1] = {{0}};
    for (size_t j = 0; j <= m; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= n; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= m; j++) {
            row[j] = least(least(above[j], row[j - 1]) + 1,
                           above[j - 1] + !same_letter(x[i - 1], y[j - 1]));
            if (i > 1 && j > 1 && x[i - 1] == y[j - 2] && x[i - 2] == y[j - 1])
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[n % 3][m];
}

strs suggest_nearest(struct arena *a, const char *word, strs known)
{
    size_t n = strlen(word), most = n < 2 ? 0 : n < 6 ? 1 : n < 10 ? 2 : 3;
    strs nearest = {0};
    EACH (candidate, known) {
        size_t m = strlen(*candidate);
        if (n > LONGEST_WORD || m > LONGEST_WORD || (n > m ? n - m : m - n) > most)
            continue;
        size_t edits = distance(word, n, *candidate, m);
        if (edits < most)
            nearest.n = 0;
        most = least(most, edits);
        if (edits == most)
            strs_add_once(a, &nearest, *candidate);
    }
    return nearest;
}
