#include "util/reader.h"

#include "util/fs.h"

#include <stdlib.h>
#include <strings.h>

bool read_fail(struct reader *r, const struct yaml *node, const char *format, ...)
{
    if (r->failed)
        return false;
    va_list args;
    va_start(args, format);
    const char *message = str_vfmt(r->arena, format, args);
    va_end(args);
    diag_at(r->diag, node ? node->loc : NO_LOC, "%s", message);
    r->failed = true;
    return true;
}

void read_blame(struct reader *r, const struct yaml *node)
{
    r->diag->kind = DIAG_INPUT;
    r->diag->loc = node->loc;
    r->diag->loc.file = str_dup(r->diag->arena, node->loc.file);
    r->failed = true;
}

bool read_spend(struct reader *r, const struct yaml *node, size_t bytes)
{
    enum { MOST_MEBIBYTES = 64 };
    r->spent += bytes;
    if (r->spent > (size_t)MOST_MEBIBYTES << 20)
        read_fail(
            r, node,
            "this file's specs, conditions, patterns and URLs take more than the limit of %d MiB",
            MOST_MEBIBYTES);
    return !r->failed;
}

bool read_is_empty(const struct yaml *node)
{
    return !node ||
           (node->plain && (!*node->text || str_eq(node->text, "~") || str_eq(node->text, "null")));
}

json_t *read_as_json(const struct yaml *node, json_t *(*leaf)(const struct yaml *))
{
    if (node->kind == YAML_TEXT)
        return leaf(node);
    json_t *all = node->kind == YAML_LIST ? json_array() : json_object();
    EACH (item, node->items)
        if (node->kind == YAML_LIST)
            json_array_append_new(all, read_as_json(*item, leaf));
        else
            json_object_set_new(all, (*item)->key->text, read_as_json(*item, leaf));
    return all;
}

json_t *read_text_as_json(const struct yaml *node)
{
    return read_is_empty(node) ? json_null() : json_text(node->text);
}

static const char *subject(struct reader *r, const struct yaml *node)
{
    return node->key ? str_fmt(r->arena, "`%s`", node->key->text) : "this item";
}

/* The position of `word` in a space-separated list, or -1. */
static int position(const char *words, const char *word)
{
    size_t length = strlen(word);
    for (int i = 0; *words; i++) {
        const char *end = strchrnul(words, ' ');
        if ((size_t)(end - words) == length && memcmp(words, word, length) == 0)
            return i;
        words = end + (*end == ' ');
    }
    return -1;
}

const struct yaml *read_key(const struct yaml *map, const char *key)
{
    if (map && map->kind == YAML_MAP)
        EACH (value, map->items)
            if (str_eq((*value)->key->text, key))
                return read_is_empty(*value) ? NULL : *value;
    return NULL;
}

const struct yaml *read_needed(struct reader *r, const struct yaml *map, const char *key)
{
    const struct yaml *value = read_key(map, key);
    if (!value)
        read_fail(r, map, "`%s` is missing", key);
    return value;
}

yaml_nodes read_map(struct reader *r, const struct yaml *node)
{
    if (!read_is_empty(node) && node->kind != YAML_MAP &&
        read_fail(r, node, "%s must be a map of `key: value` pairs", subject(r, node)) &&
        node->text && yaml_hidden_character(node->text))
        diag_hint(r->diag, "it has %s: retype it", yaml_hidden_character(node->text));
    return read_is_empty(node) || r->failed ? (yaml_nodes){0} : node->items;
}

void read_keys(struct reader *r, const struct yaml *node, const char *known)
{
    yaml_nodes values = read_map(r, node);
    EACH (value, values) {
        const struct yaml *key = (*value)->key;
        if (position(known, key->text) >= 0 || !read_fail(r, key, "unknown key `%s`", key->text))
            continue;
        if (strchr(key->text, '@'))
            diag_hint(r->diag, "quote this spec: YAML took its `:` for the end of a key");
        else if (strchr(key->text, ':'))
            diag_hint(r->diag, "put a space after the `:`");
        else
            diag_suggest(r->diag, key->text, str_split(r->arena, known, " "), "keys allowed here");
    }
}

yaml_nodes read_list(struct reader *r, const struct yaml *node)
{
    yaml_nodes items = {0};
    if (read_is_empty(node) || r->failed)
        return items;
    if (node->kind != YAML_LIST) {
        PUSH(r->arena, items, node);
        return items;
    }
    EACH (item, node->items)
        if (!(*item)->plain || *(*item)->text)
            PUSH(r->arena, items, *item);
    return items;
}

const struct yaml *read_joined(struct arena *a, const struct yaml *earlier,
                               const struct yaml *later)
{
    struct reader r = {.arena = a};
    struct yaml *list = NEW(a, struct yaml);
    *list = (struct yaml){.kind = YAML_LIST, .key = later->key, .loc = later->loc};
    PUSH_ALL(a, list->items, read_list(&r, earlier));
    PUSH_ALL(a, list->items, read_list(&r, later));
    return list;
}

const char *read_prose(struct reader *r, const struct yaml *node)
{
    if (!node || node->kind == YAML_TEXT)
        return node ? node->text : NULL;
    if (read_fail(r, node, "%s must be text, not a %s", subject(r, node),
                  node->kind == YAML_MAP ? "map" : "list"))
        diag_hint(r->diag, "quote text that holds `: `, ends in `:` or starts with a bracket");
    return NULL;
}

static const char *pasted_character(const char *text)
{
    static const char *const quotes[] = {"\u2018", "\u2019", "\u201c", "\u201d", "\u201e"};
    static const char *const dashes[] = {"\u2010", "\u2011", "\u2013", "\u2014", "\u2212"};
    const char *start = text + (*text == '-');
    for (size_t i = 0; (unsigned char)*start > 127 && i < COUNT(quotes); i++) {
        if (str_starts(start, quotes[i]))
            return "a curly quote";
        if (str_starts(start, dashes[i]))
            return "a typographic dash";
    }
    return yaml_hidden_character(text);
}

const char *read_text(struct reader *r, const struct yaml *node)
{
    const char *text = read_prose(r, node);
    const char *pasted = text && node->plain ? pasted_character(text) : NULL;
    if (pasted && read_fail(r, node, "%s has %s", subject(r, node), pasted))
        diag_hint(r->diag, "retype it; or, if it is meant, put the value in plain quotes");
    return text;
}

strs read_texts(struct reader *r, const struct yaml *node)
{
    strs texts = {0};
    yaml_nodes items = read_list(r, node);
    EACH (item, items)
        PUSH(r->arena, texts, str_or(read_text(r, *item), ""));
    return texts;
}

bool read_bool(struct reader *r, const struct yaml *node, bool fallback)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    const char *text = read_text(r, node);
    if (!text)
        return fallback;
    for (size_t i = 0; i < COUNT(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return i % 2;
    read_fail(r, node, "%s must be true or false, not `%s`", subject(r, node), text);
    return fallback;
}

unsigned read_number(struct reader *r, const struct yaml *node, unsigned least, unsigned most)
{
    const char *text = read_text(r, node);
    char *end = NULL;
    unsigned long number = text ? strtoul(text, &end, 10) : 0;
    if (text && (end == text || *end || number < least || number > most))
        read_fail(r, node, "this is a whole number from %u to %u, not `%s`", least, most, text);
    return (unsigned)number;
}

static const char *read_typed_path(struct reader *r, const struct yaml *node)
{
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789";
    struct buf path = {.arena = r->arena};
    const char *text = read_text(r, node);
    for (const char *c = text; c && *c;) {
        bool braced = str_starts(c, "${");
        size_t length = *c == '$' ? strspn(c + 1 + braced, letters) : 0;
        if (!length || (braced && c[2 + length] != '}')) {
            buf_char(&path, *c);
            c += str_starts(c, "$$") ? 2 : 1;
            continue;
        }
        const char *name = str_ndup(r->arena, c + 1 + braced, length), *value = getenv(name);
        if (!value || !*value) {
            if (read_fail(r, node, "this path has $%s, which is not set", name))
                diag_hint(r->diag, "set it, or write `$$` for a dollar sign");
            return NULL;
        }
        buf_add(&path, value);
        c += 1 + length + (braced ? 2 : 0);
    }
    return text ? buf_text(&path) : NULL;
}

const char *read_absolute_path(struct reader *r, const struct yaml *node)
{
    const char *text = read_typed_path(r, node);
    if (!text)
        return NULL;
    const char *path = path_absolute(r->arena, path_dir(r->arena, node->loc.file), text);
    if (r->expanded && (strchr(node->text, '$') || *node->text == '~'))
        PUSH(r->arena, *r->expanded, {node, path});
    return path;
}

const struct yaml *read_with_expansions(struct arena *a, const struct yaml *tree, expansions list)
{
    struct yaml *copy = NEW(a, struct yaml);
    *copy = *tree;
    copy->items = (yaml_nodes){0};
    EACH (item, tree->items)
        PUSH(a, copy->items, read_with_expansions(a, *item, list));
    EACH (each, list)
        if (each->node == tree)
            copy->text = str_replace(a, each->path, "$", "$$");
    return copy;
}

strs read_absolute_paths(struct reader *r, const struct yaml *node)
{
    strs paths = {0};
    yaml_nodes items = read_list(r, node);
    EACH (item, items)
        PUSH(r->arena, paths, str_or(read_absolute_path(r, *item), ""));
    return paths;
}

unsigned read_choice(struct reader *r, const struct yaml *node, const char *choices)
{
    const char *text = read_text(r, node);
    int at = text ? position(choices, text) : 0;
    if (at < 0 && read_fail(r, node, "%s cannot be `%s`", subject(r, node), text))
        diag_suggest(r->diag, text, str_split(r->arena, choices, " "), "choices");
    return at < 0 ? 0 : (unsigned)at;
}

unsigned read_one_of(struct reader *r, const struct yaml *map, const char *keys,
                     const struct yaml **value)
{
    unsigned found = 0;
    yaml_nodes values = read_map(r, map);
    *value = NULL;
    EACH (each, values) {
        int at = position(keys, (*each)->key->text);
        if (at < 0)
            continue;
        if (*value)
            read_fail(r, (*each)->key, "`%s` and `%s` cannot stand in one item",
                      (*value)->key->text, (*each)->key->text);
        if ((*each)->plain && !*(*each)->text)
            read_fail(r, (*each)->key, "`%s` has no value", (*each)->key->text);
        *value = *each;
        found = (unsigned)at;
    }
    if (!*value)
        read_fail(r, map, "this item needs one of the keys %s",
                  strs_phrase(r->arena, str_split(r->arena, keys, " "), "or", 12));
    return found;
}

void read_format(struct reader *r, const struct yaml *document, unsigned newest)
{
    const struct yaml *node = read_key(document, "format");
    const char *text = read_text(r, node);
    if (!text)
        return;
    char *end;
    unsigned long format = strtoul(text, &end, 10);
    if (*end || !format || format > newest)
        read_fail(r, node, "this file has format %s, and this hpcpkg reads formats up to %u", text,
                  newest);
}
