#include "cache/index_file.h"

#include "graph/json.h"
#include "util/crypto.h"
#include "util/pattern.h"

enum { WHOLE_FORMAT = 1, EDITION_FORMAT = 2, KEY_DIGITS = 16 };
#define HEADING "hpcpkg-cache-signature "

const char *index_file_name(struct arena *a, const struct public_key *key)
{
    return str_fmt(a, INDEX_FILE_START "%.*s", KEY_DIGITS,
                   sha256_hex(a, key->bytes, sizeof key->bytes));
}

const char *index_file_name_in(struct arena *a, const char *file)
{
    const char *rest = str_after(file, INDEX_FILE_START);
    if (!rest || strspn(rest, "0123456789abcdef") != KEY_DIGITS)
        return NULL;
    return !rest[KEY_DIGITS] || pattern_find(a, "^-[0-9]{10}-[0-9a-f]{16}$", rest + KEY_DIGITS)
               ? str_ndup(a, file, strlen(INDEX_FILE_START) + KEY_DIGITS)
               : NULL;
}

/* The format tells the kind of storage, so no other than its own is read. For that, and as it is
 * signed and may come from a server, an index does not go through util/stored.h. */
static unsigned format_of(const struct storage *s)
{
    return s->kind->has_editions ? EDITION_FORMAT : WHOLE_FORMAT;
}

struct reading {
    const struct public_key *key;
    unsigned format;
    bool came;
    json_t *body;
};

static bool parse(void *context, struct buf *text, struct diag *d)
{
    struct reading *r = context;
    r->came = true;
    const char *signature = str_after(buf_lines(text), HEADING),
               *end = signature ? strchr(signature, '\n') : NULL;
    if (!end)
        return diag_fail(d, "its index has no signature");
    if (r->key && !ed25519_verify(r->key, end + 1,
                                  str_ndup(text->arena, signature, (size_t)(end - signature))))
        return diag_fail(
            d, "its index does not match its signature, so it has been altered or cut short");
    json_t *body = json_loads(end + 1, 0, NULL);
    if (json_count(body, "format") == r->format && json_is_object(json_object_get(body, "nodes")))
        r->body = json_incref(body);
    json_decref(body);
    return r->body || diag_fail(d, "its index is in a format that this hpcpkg does not know");
}

bool index_file_get(struct storage *s, const char *file, const struct public_key *key,
                    json_t **body, struct index_file_failure *failure, struct diag *d)
{
    struct reading r = {.key = key, .format = format_of(s)};
    struct transfer how;
    bool ok = storage_read(s, file, parse, &r, &how, d);
    *body = r.body;
    if (ok || how.absent) {
        diag_clear(d);
        return true;
    }
    *failure = (struct index_file_failure){r.came ? file : NULL, how.forbidden};
    d->message = str_fmt(d->arena, "%s: %s", file, d->message);
    return false;
}

static bool sign(struct arena *a, const char *secret_path, unsigned format, json_t *members,
                 const char **text, struct diag *d)
{
    json_t *value = json_pack("{s:i}", "format", (int)format);
    json_object_update(value, members);
    json_decref(members);
    const char *signature, *body = str_fmt(a, "%s\n", json_compact(a, value));
    if (!ed25519_sign(secret_path, body, &signature, d))
        return false;
    *text = str_fmt(a, HEADING "%s\n%s", signature, body);
    return strlen(*text) < HTTP_LONGEST_TEXT ||
           diag_fail(d, "the index would pass the limit of %d MiB; push to another cache",
                     HTTP_LONGEST_TEXT >> 20);
}

bool index_file_put(struct storage *s, const char *file, const char *secret_path, json_t *members,
                    struct diag *d)
{
    struct arena scratch = {0};
    const char *text;
    bool ok = sign(&scratch, secret_path, format_of(s), members, &text, d) &&
              storage_write(s, file, text, d);
    arena_free(&scratch);
    return ok;
}

static const struct node *find_none(void *context, const char *hash)
{
    (void)context;
    (void)hash;
    return NULL;
}

bool cache_entry_describes(const json_t *entry, const char *hash)
{
    struct arena scratch = {0};
    struct node *node;
    node_from_json(&scratch, entry, find_none, NULL, &node);
    bool matches = node && str_eq(node->hash, hash);
    arena_free(&scratch);
    return matches;
}

const char *cache_entry_archive(const json_t *entry, const char *member)
{
    return json_string_value(json_object_get(json_object_get(entry, "archive"), member));
}

const char *cache_entry_id(struct arena *a, const json_t *entry, const char *hash)
{
    return str_fmt(a, "%s@%s/%.*s", str_or(json_get(a, entry, "name"), "?"),
                   str_or(json_get(a, entry, "version"), "?"), SHORT_HASH, hash);
}
