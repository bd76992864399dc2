#include "recipe/cpe.h"

strs cpe_fields(struct arena *a, const char *text)
{
    strs fields = {0};
    if (!text || strpbrk(text, " \t\n"))
        return fields;
    const char *start = str_or(str_after(text, "cpe:2.3:"), str_after(text, "cpe:/"));
    start = start ? start : str_fmt(a, "a:%s", text);
    for (const char *c = start; *start; c += *c == '\\' && c[1] ? 2 : 1) {
        if (*c && *c != ':')
            continue;
        PUSH(a, fields, c == start ? "*" : str_ndup(a, start, (size_t)(c - start)));
        start = *c ? c + 1 : c;
    }
    if (fields.n < CPE_VERSION || fields.n > CPE_FIELDS)
        return (strs){0};
    while (fields.n < CPE_FIELDS)
        PUSH(a, fields, "*");
    return fields;
}
