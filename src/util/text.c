#include "util/text.h"

#include <ctype.h>
#include <stdio.h>

bool str_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool str_ends(const char *text, const char *suffix)
{
    size_t n = strlen(text), m = strlen(suffix);
    return n >= m && strcmp(text + n - m, suffix) == 0;
}

const char *str_after(const char *text, const char *prefix)
{
    return str_starts(text, prefix) ? text + strlen(prefix) : NULL;
}

bool str_is_hex(const char *text, size_t length)
{
    return strlen(text) == length && strspn(text, "0123456789abcdefABCDEF") == length;
}

char *str_ndup(struct arena *a, const char *text, size_t length)
{
    return memcpy(arena_alloc(a, length + 1), text, length);
}

char *str_dup(struct arena *a, const char *text)
{
    return str_ndup(a, text, strlen(text));
}

char *str_vfmt(struct arena *a, const char *format, va_list args)
{
    char small[256];
    va_list again;
    va_copy(again, args);
    size_t length = (size_t)vsnprintf(small, sizeof small, format, args);
    char *text = arena_alloc(a, length + 1);
    if (length < sizeof small)
        memcpy(text, small, length);
    else
        vsnprintf(text, length + 1, format, again);
    va_end(again);
    return text;
}

char *str_fmt(struct arena *a, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = str_vfmt(a, format, args);
    va_end(args);
    return text;
}

char *str_trim(struct arena *a, const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t n = strlen(text);
    while (n && isspace((unsigned char)text[n - 1]))
        n--;
    return str_ndup(a, text, n);
}

char *str_lower(struct arena *a, const char *text)
{
    char *lower = str_dup(a, text);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return lower;
}

char *str_replace_chars(struct arena *a, const char *text, const char *from, const char *to)
{
    struct buf b = {.arena = a};
    for (; *text; text++) {
        if (strchr(from, *text))
            buf_add(&b, to);
        else
            buf_char(&b, *text);
    }
    return buf_text(&b);
}

char *str_replace(struct arena *a, const char *text, const char *from, const char *to)
{
    struct buf b = {.arena = a};
    for (const char *at; (at = strstr(text, from)); text = at + strlen(from)) {
        buf_add_n(&b, text, (size_t)(at - text));
        buf_add(&b, to);
    }
    buf_add(&b, text);
    return buf_text(&b);
}

strs str_split(struct arena *a, const char *text, const char *separators)
{
    strs pieces = {0};
    while (*(text += strspn(text, separators))) {
        size_t n = strcspn(text, separators);
        PUSH(a, pieces, str_ndup(a, text, n));
        text += n;
    }
    return pieces;
}

char *str_env_name(struct arena *a, const char *name)
{
    char *result = str_fmt(a, "%s%s", isdigit((unsigned char)*name) ? "_" : "", name);
    for (char *c = result; *c; c++)
        *c = (char)(isalnum((unsigned char)*c) ? toupper((unsigned char)*c) : '_');
    return result;
}

const char *str_shell_word(struct arena *a, const char *text)
{
    bool plain = *text && *text != '=';
    for (const char *c = text; plain && *c; c++)
        plain = isalnum((unsigned char)*c) || strchr("_-+=:,./@%", *c);
    return plain ? text : str_fmt(a, "'%s'", str_replace_chars(a, text, "'", "'\\''"));
}

const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

strs strs_from(struct arena *a, const char *const *items)
{
    strs list = {0};
    for (; *items; items++)
        PUSH(a, list, *items);
    return list;
}

bool strs_has(strs list, const char *text)
{
    EACH (item, list)
        if (str_eq(*item, text))
            return true;
    return false;
}

void strs_add_once(struct arena *a, strs *list, const char *text)
{
    if (!strs_has(*list, text))
        PUSH(a, *list, text);
}

void strs_extend(struct arena *a, strs *list, strs more)
{
    EACH (item, more)
        PUSH(a, *list, *item);
}

static int compare_strings(const void *x, const void *y)
{
    return strcmp(*(const char *const *)x, *(const char *const *)y);
}

void strs_sort(strs list)
{
    SORT(list, compare_strings);
}

char *strs_join(struct arena *a, strs list, const char *separator)
{
    struct buf b = {.arena = a};
    EACH (item, list) {
        if (item != list.at)
            buf_add(&b, separator);
        buf_add(&b, *item);
    }
    return buf_text(&b);
}

char *strs_phrase(struct arena *a, strs list, const char *last, size_t most)
{
    if (list.n < 2)
        return strs_join(a, list, "");
    const char *tail = list.at[list.n - 1];
    if (list.n > most + 1) {
        tail = str_fmt(a, "%zu more", list.n - most);
        list.n = most + 1;
    }
    list.n--;
    return str_fmt(a, "%s %s %s", strs_join(a, list, ", "), last, tail);
}

char *strs_shell_line(struct arena *a, strs argv)
{
    strs words = {0};
    EACH (word, argv)
        PUSH(a, words, str_shell_word(a, *word));
    return strs_join(a, words, " ");
}

void buf_reserve(struct buf *b, size_t more)
{
    if (b->bytes && b->n + more < b->cap)
        return;
    b->cap = b->n * 2 + more + 32;
    char *grown = arena_alloc(b->arena, b->cap);
    b->bytes = b->bytes ? memcpy(grown, b->bytes, b->n) : grown;
}

void buf_add_n(struct buf *b, const void *bytes, size_t length)
{
    buf_reserve(b, length);
    memcpy(b->bytes + b->n, bytes, length);
    b->n += length;
    b->bytes[b->n] = '\0';
}

void buf_add(struct buf *b, const char *text)
{
    buf_add_n(b, text, strlen(text));
}

void buf_char(struct buf *b, char c)
{
    buf_add_n(b, &c, 1);
}

void buf_fmt(struct buf *b, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_add(b, str_vfmt(b->arena, format, args));
    va_end(args);
}

char *buf_text(struct buf *b)
{
    buf_add(b, "");
    return b->bytes;
}

char *buf_lines(struct buf *b)
{
    for (size_t i = 0; i < b->n; i++)
        if (!b->bytes[i])
            b->bytes[i] = '\n';
    return buf_text(b);
}
