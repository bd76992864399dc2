#include "recipe/regex_size.h"

#include <stdlib.h>
#include <string.h>

struct scan {
    const char *at;
    size_t most;
};

/* From just after a `[` to just after its `]`. */
static const char *skip_set(const char *at)
{
    at += *at == '^';
    at += *at == ']';
    while (*at && *at != ']') {
        const char *end = *at == '[' && at[1] && strchr(":.=", at[1])
                              ? strstr(at + 2, (char[]){at[1], ']', 0})
                              : NULL;
        at = end ? end + 2 : at + 1;
    }
    return at + (*at == ']');
}

/* How many copies the repeat at s->at makes; 0 if there is none. */
static size_t take_repeat(struct scan *s)
{
    if (*s->at && strchr("*?+", *s->at))
        return *s->at++ == '+' ? 2 : 1;
    if (*s->at != '{')
        return 0;
    char *end;
    size_t low = strtoul(s->at + 1, &end, 10), high = *end == ',' ? strtoul(end + 1, &end, 10) : 0;
    size_t larger = low > high ? low : high;
    s->at = end + (*end == '}');
    return 1 + (larger < s->most ? larger : s->most);
}

static size_t take_group(struct scan *s, size_t depth)
{
    size_t total = 0;
    while (*s->at && total + depth <= s->most) {
        char c = *s->at++;
        size_t size = 1;
        if (c == ')' && depth)
            return total;
        if (c == '(')
            size += take_group(s, depth + 1);
        else if (c == '[')
            s->at = skip_set(s->at);
        else if (c == '\\' && *s->at)
            s->at++;
        for (size_t copies; size <= s->most && (copies = take_repeat(s));)
            size = size * copies + 1;
        total += size;
    }
    return total;
}

size_t regex_size(const char *pattern, size_t most)
{
    return take_group(&(struct scan){pattern, most}, 0);
}
