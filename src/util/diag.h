/* Errors as data. A function that can fail returns false and fills a diag; only src/cli prints. */
#ifndef HPCPKG_UTIL_DIAG_H
#define HPCPKG_UTIL_DIAG_H

#include "util/text.h"

/* The values are the program's exit statuses. */
enum diag_kind { DIAG_NONE, DIAG_FAILED, DIAG_INPUT, DIAG_UNSOLVABLE };

/* A place in a file, counted from 1. `file` is NULL where there is none, and `line` is 0 where it
 * is not known. */
struct loc {
    const char *file;
    unsigned line, column;
};
/* The file and the line. */
const char *loc_text(struct arena *a, struct loc loc);
/* The file, the line and the column, to put before a message. Empty if there is no file. */
const char *loc_prefix(struct arena *a, struct loc loc);

/* Start one with `struct diag d = {.arena = a}`. */
struct diag {
    struct arena *arena;
    enum diag_kind kind;
    const char *message;
    struct loc loc;
    strs notes, hints;
    strs warnings; /* these outlast an error, and come with success too */
};

void diag_set(struct diag *d, enum diag_kind kind, struct loc loc, const char *format, ...)
    PRINTF_LIKE(4);
/* As diag_set with DIAG_FAILED, followed by the text of errno. */
void diag_set_errno(struct diag *d, const char *format, ...) PRINTF_LIKE(2);
void diag_append(struct diag *d, strs *list, const char *format, ...) PRINTF_LIKE(3);
void diag_clear(struct diag *d);
/* "file:line:column: message", with its notes on the same line. */
const char *diag_line(const struct diag *d);
/* Hints at the nearest of `known` to a misspelt word, else lists them as `noun`. */
void diag_offer(struct diag *d, const char *word, strs known, const char *noun);

/* These are macros so that compilers and analysers can see that they yield false. */
static inline bool diag_false(void)
{
    return false;
}
#define NO_LOC ((struct loc){0})
#define diag_fail(d, ...) (diag_set((d), DIAG_FAILED, NO_LOC, __VA_ARGS__), diag_false())
#define diag_input(d, ...) (diag_set((d), DIAG_INPUT, NO_LOC, __VA_ARGS__), diag_false())
#define diag_unsolvable(d, ...) (diag_set((d), DIAG_UNSOLVABLE, NO_LOC, __VA_ARGS__), diag_false())
#define diag_at(d, loc, ...) (diag_set((d), DIAG_INPUT, (loc), __VA_ARGS__), diag_false())
#define diag_errno(d, ...) (diag_set_errno((d), __VA_ARGS__), diag_false())
#define diag_note(d, ...) (diag_append((d), &(d)->notes, __VA_ARGS__), diag_false())
#define diag_hint(d, ...) (diag_append((d), &(d)->hints, __VA_ARGS__), diag_false())
#define diag_suggest(d, word, known, noun) (diag_offer((d), (word), (known), (noun)), diag_false())
#define diag_warn(d, ...) diag_append((d), &(d)->warnings, __VA_ARGS__)

/* What a misspelt word was meant to be: the closest of `known`, several if they tie, and none if
 * none is close. */
strs suggest_nearest(struct arena *a, const char *word, strs known);

#endif
