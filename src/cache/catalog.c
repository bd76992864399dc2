#include "cache/catalog.h"

#include "graph/json.h"
#include "util/fs.h"
#include "util/sha256.h"

enum { CATALOG_FORMAT = 1, LARGEST_CATALOG = 256 << 20 };
#define HEADING "hpcpkg-cache-signature "

const char *catalog_file_name(struct arena *a, const struct public_key *key)
{
    return str_fmt(a, "index-%.16s", sha256_hex(a, key->bytes, sizeof key->bytes));
}

bool catalog_is_file_name(const char *name)
{
    return str_starts(name, "index-") && str_is_hex(str_after(name, "index-"), 16);
}

static bool parse(struct arena *a, const char *path, const struct public_key *key, json_t **entries,
                  struct diag *d)
{
    struct buf file = {.arena = a};
    if (!fs_read(path, LARGEST_CATALOG, &file, d))
        return false;
    const char *signature = str_after(buf_lines(&file), HEADING),
               *end = signature ? strchr(signature, '\n') : NULL;
    if (!end)
        return diag_fail(d, "its index has no signature");
    if (key && !ed25519_verify(key, end + 1, str_ndup(a, signature, (size_t)(end - signature))))
        return diag_fail(
            d, "its index does not match its signature, so it has been altered or cut short");
    json_t *value = json_loads(end + 1, 0, NULL);
    bool known = json_integer_value(json_object_get(value, "format")) == CATALOG_FORMAT &&
                 json_is_object(json_object_get(value, "nodes"));
    *entries = known ? json_incref(json_object_get(value, "nodes")) : NULL;
    json_decref(value);
    return known || diag_fail(d, "its index is in a format that this hpcpkg does not know");
}

bool catalog_read(const char *path, const struct public_key *key, json_t **entries, struct diag *d)
{
    struct arena scratch = {0};
    bool ok = parse(&scratch, path, key, entries, d);
    arena_free(&scratch);
    return ok;
}

bool catalog_write(const char *path, const char *secret_path, json_t *entries, struct diag *d)
{
    struct arena scratch = {0}, *a = &scratch;
    json_t *value = json_pack("{s:i, s:O}", "format", CATALOG_FORMAT, "nodes", entries);
    const char *signature, *body = str_fmt(a, "%s\n", json_compact(a, value));
    const char *text = ed25519_sign(secret_path, body, &signature, d)
                           ? str_fmt(a, HEADING "%s\n%s", signature, body)
                           : NULL;
    bool ok = text &&
              (strlen(text) < LARGEST_CATALOG ||
               diag_fail(d, "%s would pass the limit of %d MiB; push to another folder", path,
                         LARGEST_CATALOG >> 20)) &&
              fs_replace_durably(path, text, strlen(text), d);
    arena_free(a);
    return ok;
}

static const struct node *find_none(void *context, const char *hash)
{
    (void)context;
    (void)hash;
    return NULL;
}

bool catalog_describes(const json_t *entry, const char *hash)
{
    struct arena scratch = {0};
    struct node *node;
    node_from_json(&scratch, entry, find_none, NULL, &node);
    bool matches = node && str_eq(node->hash, hash);
    arena_free(&scratch);
    return matches;
}
