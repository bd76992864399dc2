#include "util/json.h"

#include "util/fs.h"
#include "util/map.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LARGEST_FILE = 1 << 30 };

bool str_is_utf8(const char *text)
{
    json_t *value = json_string(text);
    bool valid = value;
    json_decref(value);
    return valid;
}

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *value = json_string(text);
    if (value)
        return value;
    struct arena scratch = {0};
    char *ascii = str_dup(&scratch, text);
    for (char *c = ascii; *c; c++)
        if ((unsigned char)*c > 127)
            *c = '?';
    value = json_string(ascii);
    arena_free(&scratch);
    return value;
}

json_t *json_texts(strs list)
{
    json_t *array = json_array();
    EACH (item, list)
        json_array_append_new(array, json_text(*item));
    return array;
}

void json_put(json_t *object, const char *key, const char *text)
{
    if (text)
        json_object_set_new(object, key, json_text(text));
}

const char *json_get(struct arena *a, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? str_dup(a, text) : NULL;
}

unsigned json_count(const json_t *object, const char *key)
{
    return (unsigned)json_integer_value(json_object_get(object, key));
}

strs json_strs(struct arena *a, const json_t *array)
{
    strs list = {0};
    for (size_t i = 0; i < json_array_size(array); i++)
        PUSH(a, list, str_dup(a, str_or(json_string_value(json_array_get(array, i)), "")));
    return list;
}

static const char *dump(struct arena *a, json_t *value, size_t flags, const char *end)
{
    char *text = json_dumps(value, flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(14));
    if (!text)
        out_of_memory();
    const char *copy = str_fmt(a, "%s%s", text, end);
    free(text);
    json_decref(value);
    return copy;
}

const char *json_compact(struct arena *a, json_t *value)
{
    return dump(a, value, JSON_COMPACT, "");
}

const char *json_quoted(struct arena *a, const char *text)
{
    return json_compact(a, json_text(text));
}

const char *json_pretty(struct arena *a, json_t *value)
{
    return dump(a, value, JSON_INDENT(2), "\n");
}

const char *json_checksum_of_text(struct arena *a, const char *compact)
{
    return str_fmt(a, "%016" PRIx64, hash_bytes(compact, strlen(compact)));
}

const char *json_checksum(struct arena *a, json_t *value)
{
    return json_checksum_of_text(a, json_compact(a, value));
}

const char *json_seal(struct arena *a, json_t *value)
{
    struct arena scratch = {0};
    const char *members = json_compact(&scratch, value) + 1;
    struct buf text = {.arena = a};
    buf_fmt(&text, JSON_SEAL "%016" PRIx64 "\",", hash_bytes(members, strlen(members)));
    buf_add(&text, members);
    arena_free(&scratch);
    return buf_text(&text);
}

enum seal json_seal_of(const char *text)
{
    const char *digits = str_after(text, JSON_SEAL);
    char *end;
    if (!digits)
        return SEAL_NONE;
    uint64_t expected = strtoull(digits, &end, 16);
    const char *members = str_after(end, "\",");
    return members && hash_bytes(members, strlen(members)) == expected ? SEAL_WHOLE : SEAL_BROKEN;
}

/* Past the string that starts at `c`. */
static const char *skip_string(const char *c)
{
    for (c++; *c && *c != '"'; c++)
        c += *c == '\\' && c[1];
    return *c ? c + 1 : c;
}

const char *json_squeeze(struct arena *a, const char *text)
{
    char *squeezed = NEW_N(a, char, strlen(text) + 1), *out = squeezed;
    while (*text) {
        if (*text == ' ' || *text == '\n') {
            text++;
            continue;
        }
        for (const char *end = *text == '"' ? skip_string(text) : text + 1; text < end;)
            *out++ = *text++;
    }
    return squeezed;
}

/* To the comma or the bracket that follows an array's item, or an object's member. */
static const char *skip_item(const char *c)
{
    for (size_t depth = 0; *c; c = *c == '"' ? skip_string(c) : c + 1) {
        bool closes = *c == ']' || *c == '}';
        if (!depth && (closes || *c == ','))
            break;
        depth += *c == '[' || *c == '{';
        depth -= closes;
    }
    return c;
}

json_t *json_load_except(struct arena *a, const char *text, const char *key, strs *items)
{
    const char *opening = str_fmt(a, "\"%s\":[", key), *c = text;
    *items = (strs){0};
    while (*c && !str_starts(c + 1, opening))
        c = skip_item(c + 1);
    if (!*c)
        return json_loads(text, 0, NULL);
    const char *first = c + 1 + strlen(opening), *end = first;
    for (c = first; *end && *end != ']'; c = end + 1) {
        end = skip_item(c);
        PUSH(a, *items, str_ndup(a, c, (size_t)(end - c)));
    }
    return json_loads(str_fmt(a, "%.*s%s", (int)(first - text), text, end), 0, NULL);
}

bool json_read(const char *path, json_t **out, struct diag *d)
{
    struct arena scratch = {0};
    struct buf text = {.arena = &scratch};
    json_error_t error;
    bool read = fs_read(path, LARGEST_FILE, &text, d);
    *out = read ? json_loadb(buf_text(&text), text.n, JSON_REJECT_DUPLICATES, &error) : NULL;
    arena_free(&scratch);
    return *out || (read && diag_fail(d, "cannot read %s: %s", path, error.text));
}
