#include "draft/calls.h"

#include "util/pattern.h"

#include <ctype.h>

enum { LONGEST_CALL = 4096, MOST_CALLS = 2000 };
#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Past the comment or Meson's text that starts at `c`, if one does. */
static const char *past_inert(enum dialect dialect, const char *c)
{
    if (dialect == DIALECT_M4)
        return str_starts(c, "dnl ") || str_starts(c, "# ") ? strchrnul(c, '\n') : c;
    if (*c != '\'')
        return *c == '#' ? strchrnul(c, '\n') : c;
    for (c++; *c && *c != '\''; c++)
        c += *c == '\\' && c[1];
    return c + (*c != 0);
}

static const char *unquoted(struct arena *a, const char *text)
{
    char *bare = str_trim(a, text);
    size_t n = strlen(bare);
    for (; n > 1 && strchr("['", *bare) && bare[n - 1] == (*bare == '[' ? ']' : '\''); n -= 2)
        (++bare)[n - 2] = 0;
    return bare;
}

/* `c` is just after the opening parenthesis. */
static strs split_args(struct arena *a, enum dialect dialect, const char *c)
{
    strs args = {0};
    struct buf arg = {.arena = a};
    int quotes = 0, parentheses = 0;
    for (const char *start = c; *c && c - start < LONGEST_CALL && parentheses >= 0;) {
        const char *past = quotes && dialect == DIALECT_M4 ? c : past_inert(dialect, c);
        if (past > c) {
            buf_add_n(&arg, c, *c == '\'' ? (size_t)(past - c) : 0);
            c = past;
            continue;
        }
        quotes += (*c == '[') - (*c == ']');
        parentheses += quotes ? 0 : (*c == '(') - (*c == ')');
        if (parentheses < 0 || (*c == ',' && !quotes && !parentheses)) {
            PUSH(a, args, unquoted(a, buf_text(&arg)));
            arg.n = 0;
        } else {
            buf_char(&arg, *c);
        }
        c++;
    }
    return args;
}

calls calls_in(struct arena *a, enum dialect dialect, const char *names, const char *text)
{
    calls found = {0};
    int nesting = 0;
    bool starts_line = true;
    for (const char *c = text; *c && found.n < MOST_CALLS;) {
        const char *past = past_inert(dialect, c);
        size_t length = past > c ? 0 : strspn(c, WORD);
        if (!length) {
            /* Only quotes tell a macro's arguments, since `case` has parentheses that do not pair.
             */
            nesting += dialect == DIALECT_M4 ? (*c == '[') - (*c == ']') : 0;
            starts_line = strchr("\n;[", *c) || (starts_line && isspace((unsigned char)*c));
            c = past > c ? past : c + 1;
            continue;
        }
        const char *word = str_ndup(a, c, length), *spaced = str_fmt(a, " %s ", word);
        c += length;
        if (starts_line)
            nesting += !!strstr(" if case ", spaced) - !!strstr(" fi esac endif ", spaced);
        starts_line = false;
        if (c[strspn(c, " ")] == '(' && pattern_find(a, names, word))
            PUSH(a, found, {word, split_args(a, dialect, strchr(c, '(') + 1), nesting <= 0});
        else if (dialect == DIALECT_M4 && isupper((unsigned char)*word) && strchr(word, '_') &&
                 pattern_find(a, names, word))
            PUSH(a, found, {word, {0}, nesting <= 0});
    }
    return found;
}

const char *call_arg(const struct call *call, size_t place)
{
    return place < call->args.n ? call->args.at[place] : "";
}

const char *call_keyword(struct arena *a, const struct call *call, const char *keyword)
{
    EACH (arg, call->args) {
        const char *rest = str_after(*arg, keyword);
        if (rest && rest[strspn(rest, " \t")] == ':')
            return unquoted(a, strchr(rest, ':') + 1);
    }
    return NULL;
}
