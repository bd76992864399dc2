#include "util/percent.h"

#include <ctype.h>
#include <stdlib.h>

const char *percent_decode(struct arena *a, const char *text)
{
    struct buf plain = {.arena = a};
    for (; *text; text++) {
        bool escaped =
            *text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        buf_char(&plain, (char)(escaped ? strtol(str_ndup(a, text + 1, 2), NULL, 16) : *text));
        text += escaped ? 2 : 0;
    }
    return buf_text(&plain);
}

const char *percent_encode(struct arena *a, const char *text, const char *kept)
{
    struct buf escaped = {.arena = a};
    for (; *text; text++) {
        if (isalnum((unsigned char)*text) || strchr("-._~", *text) || strchr(kept, *text))
            buf_char(&escaped, *text);
        else
            buf_fmt(&escaped, "%%%02X", (unsigned char)*text);
    }
    return buf_text(&escaped);
}
