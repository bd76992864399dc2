/* Strings, lists of strings and a text buffer. Results live in the arena passed in. */
#ifndef HPCPKG_UTIL_TEXT_H
#define HPCPKG_UTIL_TEXT_H

#include "util/arena.h"

#include <stdarg.h>
#include <string.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, (at), (at) + 1)))

typedef VEC(const char *) strs;

/* NULL equals only NULL. */
static inline bool str_eq(const char *x, const char *y)
{
    return x && y ? x[0] == y[0] && strcmp(x, y) == 0 : x == y;
}

static inline const char *str_or(const char *text, const char *fallback)
{
    return text ? text : fallback;
}

bool str_starts(const char *text, const char *prefix);
bool str_ends(const char *text, const char *suffix);
/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *str_after(const char *text, const char *prefix);
/* This one is defined in json.c, since the shim links text.c and has no jansson. */
bool str_is_utf8(const char *text);
bool str_is_hex(const char *text, size_t length);
char *str_dup(struct arena *a, const char *text);
char *str_ndup(struct arena *a, const char *text, size_t length);
char *str_fmt(struct arena *a, const char *format, ...) PRINTF_LIKE(2);
char *str_vfmt(struct arena *a, const char *format, va_list args);
char *str_lower(struct arena *a, const char *text);
char *str_trim(struct arena *a, const char *text);
/* `text` with each of the characters in `from` replaced by `to`. */
char *str_replace_chars(struct arena *a, const char *text, const char *from, const char *to);
/* `text` with each `from`, which must not be empty, replaced by `to`. */
char *str_replace(struct arena *a, const char *text, const char *from, const char *to);
/* Splits at any of `separators`, dropping empty pieces. */
strs str_split(struct arena *a, const char *text, const char *separators);
/* "rdma-core" gives "RDMA_CORE"; "3dtk" gives "_3DTK". */
char *str_env_name(struct arena *a, const char *name);
/* `text` as one word for a POSIX shell, quoted only if it has to be. */
const char *str_shell_word(struct arena *a, const char *text);
const char *plural(size_t count);

/* A list from a NULL-terminated array. */
strs strs_from(struct arena *a, const char *const *items);
#define STRS(a, ...) strs_from((a), (const char *const[]){__VA_ARGS__, NULL})
bool strs_has(strs list, const char *text);
void strs_add_once(struct arena *a, strs *list, const char *text);
void strs_extend(struct arena *a, strs *list, strs more);
void strs_sort(strs list);
char *strs_join(struct arena *a, strs list, const char *separator);
/* "a, b or c", for `last` = "or". Past `most` items, the rest are counted. */
char *strs_phrase(struct arena *a, strs list, const char *last, size_t most);
char *strs_shell_line(struct arena *a, strs argv);

/* Start one with `struct buf b = {.arena = a}`. */
struct buf {
    struct arena *arena;
    char *bytes;
    size_t n, cap;
};

void buf_reserve(struct buf *b, size_t more);
void buf_add_n(struct buf *b, const void *bytes, size_t length);
void buf_add(struct buf *b, const char *text);
void buf_char(struct buf *b, char c);
void buf_fmt(struct buf *b, const char *format, ...) PRINTF_LIKE(2);
/* As buf_text, for bytes that may hold NULs: each becomes a newline, so none hides what follows. */
char *buf_lines(struct buf *b);
/* The contents so far, NUL-terminated. */
char *buf_text(struct buf *b) __attribute__((returns_nonnull));

#endif
