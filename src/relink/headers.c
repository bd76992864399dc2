#include "relink/headers.h"

#include "util/pattern.h"

#include <ctype.h>

#define WORD "[A-Za-z_][A-Za-z0-9_]*"
/* A type, then the name. Anything less plain might be a macro that stands for more. */
#define PROTOTYPE "^" WORD "[A-Za-z0-9_ *]*[ *](" WORD ") ?\\([^{}=;\"]*\\) ?;$"
#define NOT_PLAIN "(^| )(typedef|static|inline|template|virtual|operator) "
/* Raw strings, spliced comments, and the comments of a Fortran file that is named as a header. */
#define BEYOND_THE_SPLITTER "\\<R\"|//.*\\\\$|^ *!( |$)|^[cC] "

bool header_is_named(const char *path)
{
    static const char *const endings[] = {".h", ".hh", ".hpp", ".hxx", ".cuh"};
    for (size_t i = 0; i < COUNT(endings); i++)
        if (str_ends(path, endings[i]))
            return true;
    return false;
}

static const char *after_literal(const char *quote)
{
    const char *c = quote + 1;
    for (; *c && *c != *quote && *c != '\n'; c++)
        c += *c == '\\' && c[1];
    return c + (*c == *quote);
}

/* Past a comment, a continued line's end or a space; `c` itself if none is there. */
static const char *after_blank(const char *c)
{
    if (str_starts(c, "/*")) {
        const char *end = strstr(c + 2, "*/");
        return end ? end + 2 : c;
    }
    if (str_starts(c, "//"))
        return strchrnul(c, '\n');
    return str_starts(c, "\\\n") ? c + 2 : c + (isspace((unsigned char)*c) != 0);
}

struct splitter {
    strs items;
    struct buf item;
    int depth; /* of braces */
    bool directive;
};

static void end_item(struct splitter *s)
{
    const char *text = str_trim(s->item.arena, buf_text(&s->item));
    if (*text)
        PUSH(s->item.arena, s->items, text);
    s->item.n = 0;
    s->directive = false;
}

static void add_character(struct splitter *s, char c)
{
    bool opens_linkage = c == '{' && (str_ends(buf_text(&s->item), "extern \"C\" ") ||
                                      str_ends(s->item.bytes, "extern \"C\""));
    buf_char(&s->item, c);
    if (s->directive)
        return;
    s->depth += (c == '{' && !opens_linkage) - (c == '}' && s->depth > 0);
    if (!s->depth && (c == ';' || c == '}' || opens_linkage))
        end_item(s);
}

/* Directives, and the declarations that stand outside all braces, with single spaces. */
static strs items_of(struct arena *a, const char *c)
{
    struct splitter s = {.item = {.arena = a}};
    for (const char *next; *c; c = next) {
        next = after_blank(c);
        if (*c == '\n' && s.directive) {
            if (s.depth)
                buf_char(&s.item, '\n');
            else
                end_item(&s);
            s.directive = false;
        } else if (next > c) {
            if (s.item.n && s.item.bytes[s.item.n - 1] != ' ')
                buf_char(&s.item, ' ');
        } else if (*c == '"' || *c == '\'') {
            next = after_literal(c);
            buf_add_n(&s.item, c, (size_t)(next - c));
        } else {
            s.directive |= *c == '#';
            add_character(&s, *next++);
        }
    }
    end_item(&s);
    return s.items;
}

static bool is_new_prototype(struct arena *a, const char *item, const char *old_code)
{
    const char *name = pattern_find(a, PROTOTYPE, item);
    return name && !pattern_find(a, NOT_PLAIN, item) &&
           !pattern_find(a, str_fmt(a, "\\<%s\\>", name), old_code);
}

const char *header_difference(struct arena *a, const char *before, const char *after)
{
    if (pattern_find(a, BEYOND_THE_SPLITTER, str_fmt(a, "%s\n%s", before, after)))
        return str_eq(before, after) ? NULL : "its text";
    strs old = items_of(a, before), new = items_of(a, after);
    const char *old_code = strs_join(a, old, "\n");
    size_t same = 0;
    EACH (item, new) {
        if (same < old.n && str_eq(*item, old.at[same]))
            same++;
        else if (!is_new_prototype(a, *item, old_code))
            return *item;
    }
    return same < old.n ? old.at[same] : NULL;
}
