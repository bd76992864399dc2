#include "util/stored.h"

#include "util/fs.h"

#include <fcntl.h>
#include <unistd.h>

#define BULK_START ",\"" STORED_BULK "\":\""
#define BULK_END "\"}"
enum { LARGEST_FILE = 1 << 30, SEAL_LENGTH = sizeof JSON_SEAL - 1 + 16 };

/* It changes `text`. */
static json_t *parse_sealed(char *text, size_t length)
{
    char *end = text + length - strlen(BULK_END);
    char *bulk = str_eq(end, BULK_END) ? memrchr(text, '"', (size_t)(end - text)) : NULL;
    if (!bulk || (size_t)(++bulk - text) < strlen(BULK_START) ||
        !str_starts(bulk - strlen(BULK_START), BULK_START))
        return json_loadb(text, length, 0, NULL);
    char *cut = bulk - strlen(BULK_START);
    *cut = '}';
    json_t *value = json_loadb(text, (size_t)(cut + 1 - text), 0, NULL);
    json_object_set_new(value, STORED_BULK, json_stringn_nocheck(bulk, (size_t)(end - bulk)));
    return value;
}

static json_t *load(const char *path, bool is_sealed, struct diag *d)
{
    struct arena scratch = {0};
    struct buf text = {.arena = &scratch};
    json_t *value = NULL;
    if (!is_sealed)
        return json_read(path, &value, d) ? value : NULL;
    if (fs_read(path, LARGEST_FILE, &text, d)) {
        if (json_seal_of(buf_text(&text)) == SEAL_WHOLE)
            value = parse_sealed(text.bytes, text.n);
        if (!value)
            diag_fail(d, "%s is damaged: it does not match its checksum", path);
    }
    arena_free(&scratch);
    return value;
}

int stored_version(const json_t *value)
{
    return (int)json_integer_value(json_object_get(value, "format"));
}

enum stored stored_read(const char *path, struct stored_format format, json_t **out, struct diag *d)
{
    *out = NULL;
    if (!fs_exists(path) && fs_is_absent(path)) {
        diag_fail(d, "%s is missing", path);
        return STORED_ABSENT;
    }
    json_t *value = load(path, format.is_sealed, d);
    int version = stored_version(value);
    if (version >= 1 && version <= format.version) {
        *out = value;
        return STORED_OK;
    }
    if (version > format.version)
        diag_fail(d, "%s has format %d, and this hpcpkg knows only %d", path, version,
                  format.version);
    else if (value)
        diag_fail(d, "%s is damaged: it names no format", path);
    json_decref(value);
    return version > format.version ? STORED_NEWER : STORED_DAMAGED;
}

const char *stored_seal_in(struct arena *a, const char *text)
{
    return str_ndup(a, text, strnlen(text, SEAL_LENGTH));
}

const char *stored_seal_at(struct arena *a, const char *path)
{
    char start[SEAL_LENGTH + 1] = "";
    fs_look_again(path);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool whole = fd >= 0 && read(fd, start, SEAL_LENGTH) == SEAL_LENGTH;
    if (fd >= 0)
        close(fd);
    return whole ? str_dup(a, start) : NULL;
}

const char *stored_text(struct arena *a, struct stored_format format, json_t *members)
{
    struct arena scratch = {0};
    struct buf text = {.arena = &scratch};
    json_t *value = json_pack("{s:i}", "format", format.version);
    json_object_update(value, members);
    if (!format.is_sealed) {
        json_decref(members);
        return json_pretty(a, value);
    }
    const char *bulk = json_string_value(json_object_get(members, STORED_BULK));
    json_object_del(value, STORED_BULK);
    buf_add(&text, json_compact(&scratch, value));
    if (bulk) {
        text.n--;
        buf_add(&text, BULK_START);
        buf_add(&text, bulk);
        buf_add(&text, BULK_END);
    }
    const char *sealed = json_seal_text(a, buf_text(&text));
    json_decref(members);
    arena_free(&scratch);
    return sealed;
}

bool stored_write_text(const char *path, const char *text, struct diag *d)
{
    return fs_replace_durably(path, text, strlen(text), d) && fs_flush(path_dir(d->arena, path), d);
}

bool stored_write(const char *path, struct stored_format format, json_t *members, struct diag *d)
{
    struct arena scratch = {0};
    bool ok = stored_write_text(path, stored_text(&scratch, format, members), d);
    arena_free(&scratch);
    return ok;
}
