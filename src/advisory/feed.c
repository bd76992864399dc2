/* Only brackets and strings are followed here. The parser gets each record, and then the frame: the
 * rest of the file, with a 0 for each record and all the line breaks. */
#include "advisory/feed.h"

#include "fetch/archive_reader.h"

enum { LARGEST_PART = 32 << 20 };
static const char *const LISTS[] = {"vulnerabilities", "cve_items"};

struct feed {
    const char *name;
    record_taker *take;
    void *context;
    struct diag *diag;
    struct buf frame, record;
    size_t last_string;        /* where in the frame it starts */
    unsigned depth;            /* of brackets */
    unsigned list_depth;       /* inside the list of records; 0 outside it */
    unsigned line, first_line; /* now, and of the record */
    size_t count;
    bool in_string, is_escaped, has_ended;
};

static bool refuse(const struct feed *f, unsigned line, const char *why)
{
    struct loc loc = {f->name, line, 0};
    return diag_at(f->diag, loc, "%s", why);
}

static bool take_record(struct feed *f, const json_t *value)
{
    const json_t *inner = json_object_get(value, "cve"), *record = inner ? inner : value;
    f->count++;
    if (!json_is_string(json_object_get(record, "id")))
        return refuse(f, f->first_line, "this is no record of NVD's JSON 2.0: it has no `id`");
    if (f->take(f->context, record, f->diag))
        return true;
    if (f->diag->kind == DIAG_INPUT)
        f->diag->loc = (struct loc){f->name, f->first_line, 0};
    return false;
}

static json_t *parse(struct feed *f, struct buf *text, unsigned first_line)
{
    json_error_t error;
    const char *start = str_or(str_after(buf_text(text), "\xef\xbb\xbf"), text->bytes);
    json_t *value =
        json_loadb(start, text->n - (size_t)(start - text->bytes), JSON_ALLOW_NUL, &error);
    if (!value)
        refuse(f, first_line + (unsigned)(error.line > 0 ? error.line - 1 : 0), error.text);
    return value;
}

static bool end_record(struct feed *f)
{
    json_t *value = parse(f, &f->record, f->first_line);
    bool ok = value && take_record(f, value);
    json_decref(value);
    f->record.n = 0;
    buf_char(&f->frame, '0');
    for (unsigned line = f->first_line; line < f->line; line++)
        buf_char(&f->frame, '\n');
    return ok;
}

static bool opens_list(struct feed *f)
{
    const char *key = buf_text(&f->frame) + f->last_string;
    for (size_t i = 0; f->depth == 1 && i < COUNT(LISTS); i++)
        if (str_starts(str_or(str_after(key + 1, LISTS[i]), ""), "\""))
            return true;
    return !f->depth;
}

/* Outside strings. */
static bool take_mark(struct feed *f, char c)
{
    bool opens = c == '{' || c == '[', closes = c == '}' || c == ']';
    bool in_record = f->record.n || (c == '{' && f->list_depth && f->depth == f->list_depth);
    if (!in_record && c == '[' && !f->list_depth && opens_list(f))
        f->list_depth = f->depth + 1;
    f->first_line = f->record.n || !in_record ? f->first_line : f->line;
    f->last_string = c == '"' && !in_record ? f->frame.n : f->last_string;
    f->in_string = c == '"';
    f->depth += opens;
    f->depth -= closes && f->depth;
    buf_char(in_record ? &f->record : &f->frame, c);
    if (f->depth < f->list_depth)
        f->list_depth = 0;
    return !in_record || f->depth > f->list_depth || end_record(f);
}

static bool take_frame(struct feed *f, json_t *frame)
{
    const json_t *list = json_is_array(frame) ? frame : NULL;
    for (size_t i = 0; i < COUNT(LISTS); i++)
        list = list ? list : json_object_get(frame, LISTS[i]);
    f->first_line = 1;
    if (!list)
        return take_record(f, frame);
    if (!json_is_array(list) || json_array_size(list) != f->count)
        return refuse(f, 1, "its list of records holds something else");
    if (json_count(frame, "totalResults") > f->count)
        diag_warn(f->diag, "%s is one page, with %zu of %u records", f->name, f->count,
                  json_count(frame, "totalResults"));
    return true;
}

/* A zip archive may hold another after it. */
static bool end_file(struct feed *f)
{
    /* If the file ends in a record, the parser says what is wrong with that. */
    json_t *frame = !f->record.n || end_record(f) ? parse(f, &f->frame, 1) : NULL;
    bool ok = frame && take_frame(f, frame);
    json_decref(frame);
    f->frame.n = f->last_string = f->count = 0;
    f->line = 1;
    f->has_ended = true;
    return ok;
}

static bool take_block(void *context, const char *bytes, size_t length)
{
    struct feed *f = context;
    if (!length)
        return end_file(f);
    for (size_t i = 0; i < length; i++) {
        char c = bytes[i];
        f->line += c == '\n';
        if (f->in_string) {
            buf_char(f->record.n ? &f->record : &f->frame, c);
            f->in_string = f->is_escaped || c != '"';
            f->is_escaped = !f->is_escaped && c == '\\';
        } else if (!(c == ' ' && i && bytes[i - 1] == ' ') && !take_mark(f, c)) {
            return false;
        }
    }
    return (f->record.n <= LARGEST_PART && f->frame.n <= LARGEST_PART) ||
           refuse(f, f->record.n ? f->first_line : 1,
                  "a record, or what is around the records, has more than 32 MiB");
}

bool feed_read(const char *path, const char *name, record_taker *take, void *context,
               struct diag *d)
{
    struct arena scratch = {0};
    struct feed f = {.name = name,
                     .take = take,
                     .context = context,
                     .diag = d,
                     .frame.arena = &scratch,
                     .record.arena = &scratch,
                     .line = 1};
    bool ok = blocks_read(path, take_block, &f, d) && (f.has_ended || end_file(&f));
    if (!ok && d->kind == DIAG_INPUT && !d->loc.file)
        d->loc = (struct loc){name, f.line, 0};
    arena_free(&scratch);
    return ok;
}
