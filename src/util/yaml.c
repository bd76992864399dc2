#include "util/yaml.h"

#include "util/fs.h"
#include "util/map.h"
#include "util/pattern.h"

#include <yaml.h>

enum { MAX_DEPTH = 32, MAX_NODES = 100000, FEW_KEYS = 16 };

/* Stands for a colon that libyaml would stumble over. It is one character, so no column moves. */
#define HIDDEN_COLON "\uf8ff"

struct parser {
    struct arena *arena;
    struct diag *diag;
    const char *path, *bytes;
    size_t length;
    yaml_parser_t yaml;
    yaml_event_t event;
    struct map anchors;
    unsigned made; /* nodes, keys among them */
    bool foreign;
    bool has_no_lines;
};

static struct loc place(const struct parser *p, yaml_mark_t mark)
{
    if (p->has_no_lines)
        return (struct loc){.file = p->path};
    return (struct loc){p->path, (unsigned)mark.line + 1, (unsigned)mark.column + 1};
}

static bool ends_line(const struct parser *p, size_t i)
{
    return p->bytes[i] == '\n' ||
           (p->bytes[i] == '\r' && (i + 1 == p->length || p->bytes[i + 1] != '\n'));
}

static struct loc place_of_byte(const struct parser *p, size_t offset)
{
    struct loc loc = {p->path, 1, 1};
    for (size_t i = 0; i < offset && i < p->length; i++) {
        loc.line += ends_line(p, i);
        loc.column = ends_line(p, i) ? 1 : loc.column + 1;
    }
    return loc;
}

static const char *line_text(const struct parser *p, unsigned line)
{
    size_t start = str_starts(p->bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    for (; start < p->length && line > 1; start++)
        line -= ends_line(p, start);
    return str_ndup(p->arena, p->bytes + start, strcspn(p->bytes + start, "\r\n"));
}

const char *yaml_hidden_character(const char *text)
{
    static const char *const known[][2] = {
        {"\u00a0", "a no-break space"},    {"\u202f", "a no-break space"},
        {"\u2002", "a typographic space"}, {"\u2003", "a typographic space"},
        {"\u2009", "a typographic space"}, {"\u3000", "a full-width space"},
        {"\u200b", "a zero-width space"},  {"\u2060", "a zero-width space"},
        {"\u200e", "a direction mark"},    {"\u200f", "a direction mark"},
        {"\u00ad", "a soft hyphen"},       {BYTE_ORDER_MARK, "a byte-order mark"}};
    for (; *text; text++)
        for (size_t i = 0; (unsigned char)*text > 127 && i < COUNT(known); i++)
            if (str_starts(text, known[i][0]))
                return known[i][1];
    return NULL;
}

/* YAML often stumbles only on the line after a slip. */
static bool advise(struct parser *p, unsigned number)
{
    const char *line = line_text(p, number);
    if (memchr(line, '\t', strspn(line, " \t")))
        return diag_hint(p->diag, "indent with spaces: YAML does not allow tabs");
    if (str_starts(line, "```"))
        return diag_hint(p->diag, "remove the ``` lines, which are Markdown's");
    const unsigned near[] = {number, number - 1, (unsigned)p->yaml.context_mark.line + 1};
    for (size_t i = 0; i < COUNT(near); i++) {
        const char *text = near[i] ? line_text(p, near[i]) : "",
                   *hidden = yaml_hidden_character(text);
        if (hidden)
            return diag_hint(p->diag, "line %u has %s: retype it", near[i], hidden);
        if (pattern_find(p->arena, "^ *[a-z_0-9]+(:[^ /]| *=|\uff1a)", text))
            return diag_hint(p->diag, "on line %u, write `key: value`, with a colon and a space",
                             near[i]);
    }
    if (strpbrk(line, "@%*{"))
        return diag_hint(p->diag, "quote specs, globs and ${...} values, as in when: \"@1.2:\"");
    return false;
}

static bool syntax_error(struct parser *p)
{
    const yaml_parser_t *y = &p->yaml;
    if (y->error == YAML_READER_ERROR) {
        diag_at(p->diag, place_of_byte(p, y->problem_offset), "%s", y->problem);
        return diag_hint(p->diag, "save the file as UTF-8 text");
    }
    struct loc loc = place(p, y->problem_mark);
    diag_at(p->diag, loc, "%s", str_or(y->problem, "not valid YAML"));
    if (y->context && y->context_mark.line != y->problem_mark.line)
        diag_note(p->diag, "%s that starts on line %zu", y->context, y->context_mark.line + 1);
    return advise(p, loc.line);
}

static bool advance(struct parser *p)
{
    yaml_event_delete(&p->event);
    return yaml_parser_parse(&p->yaml, &p->event) || syntax_error(p);
}

static bool parse_node(struct parser *p, unsigned depth, struct yaml **out);

static bool add_item(struct parser *p, struct yaml *parent, const struct yaml *item)
{
    PUSH(p->arena, parent->items, item);
    parent->size += item->size;
    parent->bytes += item->bytes + (item->key ? item->key->bytes : 0);
    parent->height = item->height < parent->height ? parent->height : item->height + 1;
    if (parent->bytes > YAML_MAX_BYTES)
        return diag_at(p->diag, item->loc,
                       "with its aliases written out, this is larger than the limit of %d MiB",
                       YAML_MAX_BYTES >> 20);
    return parent->size <= MAX_NODES ||
           diag_at(p->diag, item->loc, "more than the limit of %d values", MAX_NODES);
}

static bool check_depth(struct parser *p, const struct yaml *node, unsigned depth)
{
    return depth <= MAX_DEPTH ||
           diag_at(p->diag, node->loc, "nested deeper than the limit of %d levels", MAX_DEPTH);
}

static bool parse_list(struct parser *p, unsigned depth, struct yaml *list)
{
    const struct yaml *previous = NULL;
    size_t previous_end = 0;
    while (advance(p)) {
        if (p->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        bool touches = previous && !p->foreign && p->event.start_mark.index == previous_end + 1;
        struct yaml *item;
        if (!parse_node(p, depth, &item) || !add_item(p, list, item))
            return false;
        if (touches && previous->plain && item->plain && strpbrk(previous->text, "=@") &&
            !strpbrk(item->text, "=@")) {
            diag_at(p->diag, previous->loc, "YAML reads `%s,%s` as two items", previous->text,
                    item->text);
            return diag_hint(p->diag, "quote it if it is one, or put a space after the comma");
        }
        previous = item;
        previous_end = p->event.end_mark.index;
    }
    return false;
}

static bool check_new_key(struct parser *p, const struct yaml *map, struct map *many,
                          const struct yaml *key)
{
    if (p->foreign)
        return true;
    const char *hidden = yaml_hidden_character(key->text);
    if (hidden)
        return diag_at(p->diag, key->loc, "this key has %s in or before it: retype the line",
                       hidden);
    if (key->plain && str_eq(key->text, "<<"))
        return diag_at(p->diag, key->loc, "`<<` does not merge maps here: write the keys out");
    const struct yaml *first = map_get(many, key->text);
    for (size_t i = 0; i < map->items.n && i < FEW_KEYS; i++)
        if (str_eq(map->items.at[i]->key->text, key->text))
            first = map->items.at[i]->key;
    if (first)
        return diag_at(p->diag, key->loc, "duplicate key `%s`, first given on line %u", key->text,
                       first->loc.line);
    if (map->items.n >= FEW_KEYS)
        map_put(p->arena, many, key->text, key);
    return true;
}

static bool parse_map(struct parser *p, unsigned depth, struct yaml *map)
{
    struct map many = {0};
    while (advance(p)) {
        if (p->event.type == YAML_MAPPING_END_EVENT)
            return true;
        struct yaml *key, *value;
        if (!parse_node(p, depth, &key))
            return false;
        if (key->kind != YAML_TEXT)
            return diag_at(p->diag, key->loc, "a key must be plain text");
        if (!check_new_key(p, map, &many, key) || !advance(p) || !parse_node(p, depth, &value))
            return false;
        value->key = key;
        if (!add_item(p, map, value))
            return false;
    }
    return false;
}

static bool parse_alias(struct parser *p, unsigned depth, struct yaml *node)
{
    const char *name = (const char *)p->event.data.alias.anchor;
    const struct yaml *target = map_get(&p->anchors, name);
    if (!target) {
        diag_at(p->diag, node->loc, "`*%s` refers to no earlier anchor", name);
        return diag_hint(p->diag, "quote a value that starts with `*`");
    }
    if (!check_depth(p, node, depth + target->height))
        return false;
    *node = *target;
    node->key = NULL;
    return true;
}

static bool parse_scalar(struct parser *p, struct yaml *node)
{
    size_t length = p->event.data.scalar.length;
    node->text = str_ndup(p->arena, (const char *)p->event.data.scalar.value, length);
    node->bytes = (unsigned)length;
    node->plain = p->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (strlen(node->text) != length)
        return diag_at(p->diag, node->loc, "text holds a NUL byte");
    if (p->foreign && strstr(node->text, HIDDEN_COLON))
        node->text = pattern_replace(p->arena, HIDDEN_COLON, ":", node->text);
    return true;
}

/* Python writes a value's type before it, which says nothing that the value does not. */
static bool tag_is_harmless(const struct parser *p, const char *tag)
{
    return str_eq(tag, YAML_STR_TAG) ||
           (p->foreign && pattern_find(p->arena,
                                       "^tag:yaml.org,2002:(python/)?"
                                       "(str|unicode|int|long|float|bool|seq|list|tuple|map|dict)$",
                                       tag));
}

static bool parse_node(struct parser *p, unsigned depth, struct yaml **out)
{
    const yaml_event_t *e = &p->event;
    struct yaml *node = *out = NEW(p->arena, struct yaml);
    node->loc = place(p, e->start_mark);
    node->size = 1;
    if (++p->made > 2 * MAX_NODES)
        return diag_at(p->diag, node->loc, "more than the limit of %d values", MAX_NODES);
    if (e->type == YAML_ALIAS_EVENT)
        return parse_alias(p, depth, node);
    if (!check_depth(p, node, depth))
        return false;

    /* libyaml starts the data of scalars, lists and maps with the same two members. */
    const char *anchor = (const char *)e->data.scalar.anchor;
    const char *tag = (const char *)e->data.scalar.tag;
    if (tag && !tag_is_harmless(p, tag)) {
        diag_at(p->diag, node->loc, "YAML reads `%s` as a tag", tag);
        return diag_hint(p->diag, "quote a value that starts with `!`; a variant is off with `~`");
    }
    anchor = anchor ? str_dup(p->arena, anchor) : NULL;
    node->kind = e->type == YAML_SCALAR_EVENT           ? YAML_TEXT
                 : e->type == YAML_SEQUENCE_START_EVENT ? YAML_LIST
                                                        : YAML_MAP;
    bool ok = node->kind == YAML_TEXT   ? parse_scalar(p, node)
              : node->kind == YAML_LIST ? parse_list(p, depth + 1, node)
                                        : parse_map(p, depth + 1, node);
    if (anchor)
        map_put(p->arena, &p->anchors, anchor, node);
    return ok;
}

static bool parse_stream(struct parser *p, const struct yaml **out)
{
    *out = NULL;
    while (advance(p)) {
        if (p->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (p->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct yaml *document;
        if (!advance(p) || !parse_node(p, 0, &document))
            return false;
        if (document->plain && !*document->text)
            continue;
        if (*out)
            return diag_at(p->diag, document->loc, "a second YAML document; a file holds one");
        *out = document;
    }
    return false;
}

static bool parse_file(struct parser p, const struct yaml **out)
{
    if (!yaml_parser_initialize(&p.yaml))
        out_of_memory();
    yaml_parser_set_input_string(&p.yaml, (const unsigned char *)p.bytes, p.length);
    bool ok = parse_stream(&p, out);
    yaml_event_delete(&p.event);
    yaml_parser_delete(&p.yaml);
    if (!*out) {
        struct yaml *empty = NEW(p.arena, struct yaml);
        *empty = (struct yaml){.kind = YAML_MAP, .loc = {p.path, 1, 1}};
        *out = empty;
    }
    return ok;
}

bool yaml_parse(struct arena *a, const char *path, const char *bytes, size_t length,
                const struct yaml **out, struct diag *d)
{
    struct parser p = {.arena = a, .diag = d, .path = path, .bytes = bytes, .length = length};
    return parse_file(p, out);
}

bool yaml_parse_kept(struct arena *a, const char *path, const char *text, const struct yaml **out,
                     struct diag *d)
{
    struct parser p = {.arena = a,
                       .diag = d,
                       .path = path,
                       .bytes = text,
                       .length = strlen(text),
                       .has_no_lines = true};
    return parse_file(p, out);
}

/* Since YAML 1.2 an item in brackets may start or end with a colon, as the ranges in `[:2, 3:]` do.
 * libyaml reads YAML 1.1. */
static struct buf with_colons_hidden(struct buf *file)
{
    struct buf out = {.arena = file->arena};
    const char *text = buf_text(file);
    char before = '\n'; /* the last that is not white */
    for (const char *c = text; c < text + file->n; c++) {
        bool starts_item = (before == '[' || before == ',') && !strchr(" \t\r\n", c[1]),
             ends_item = (c[1] == ']' || c[1] == ',') && !strchr("\"'", before);
        if (*c == ':' && (starts_item || ends_item))
            buf_add(&out, HIDDEN_COLON);
        else
            buf_char(&out, *c);
        if (!strchr(" \t\r\n", *c))
            before = *c;
    }
    return out;
}

static bool load_file(struct parser p, const struct yaml **out)
{
    struct arena scratch = {0};
    struct buf file = {.arena = &scratch};
    bool ok = fs_read(p.path, YAML_MAX_BYTES, &file, p.diag);
    if (p.foreign)
        file = with_colons_hidden(&file);
    p.bytes = buf_text(&file);
    p.length = file.n;
    if (ok)
        ok = parse_file(p, out);
    else
        p.diag->kind = DIAG_INPUT;
    arena_free(&scratch);
    return ok;
}

bool yaml_load(struct arena *a, const char *path, const struct yaml **out, struct diag *d)
{
    return load_file((struct parser){.arena = a, .diag = d, .path = path}, out);
}

bool yaml_load_foreign(struct arena *a, const char *path, const struct yaml **out, struct diag *d)
{
    return load_file((struct parser){.arena = a, .diag = d, .path = path, .foreign = true}, out);
}
