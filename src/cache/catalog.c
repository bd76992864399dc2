#include "cache/catalog.h"

#include "util/fs.h"
#include "util/sha256.h"

enum { CATALOG_FORMAT = 1, LARGEST_CATALOG = 256 << 20 };
#define HEADING "hpcpkg-cache-signature "

const char *catalog_file_name(struct arena *a, const struct public_key *key)
{
    return str_fmt(a, "index-%.16s", sha256_hex(a, key->bytes, sizeof key->bytes));
}

bool catalog_read(const char *path, const struct public_key *key, json_t **entries, struct diag *d)
{
    struct buf file = {.arena = d->arena};
    if (!fs_read(path, LARGEST_CATALOG, &file, d))
        return false;
    const char *signature = str_after(buf_lines(&file), HEADING),
               *end = signature ? strchr(signature, '\n') : NULL;
    if (!end)
        return diag_fail(d, "its index has no signature");
    if (!ed25519_verify(key, end + 1, str_ndup(d->arena, signature, (size_t)(end - signature))))
        return diag_fail(d, "its index does not match its signature, so it has been altered");
    json_t *value = json_loads(end + 1, 0, NULL);
    bool known = json_integer_value(json_object_get(value, "format")) == CATALOG_FORMAT &&
                 json_is_object(json_object_get(value, "nodes"));
    *entries = known ? json_incref(json_object_get(value, "nodes")) : NULL;
    json_decref(value);
    return known || diag_fail(d, "its index is in a format that this hpcpkg does not know");
}

bool catalog_write(const char *path, const char *secret_path, json_t *entries, struct diag *d)
{
    struct arena *a = d->arena;
    const char *signature,
        *body = str_fmt(
            a, "%s\n",
            json_compact(a, json_pack("{s:i, s:O}", "format", CATALOG_FORMAT, "nodes", entries)));
    if (!ed25519_sign(secret_path, body, &signature, d))
        return false;
    const char *text = str_fmt(a, HEADING "%s\n%s", signature, body);
    return fs_replace_durably(path, text, strlen(text), d);
}
