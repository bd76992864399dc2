#include "util/stored.h"

#include "util/fs.h"

#include <fcntl.h>
#include <unistd.h>

enum { LARGEST_FILE = 1 << 30, SEAL_LENGTH = sizeof JSON_SEAL - 1 + 16 };

static json_t *load(const char *path, bool is_sealed, struct diag *d)
{
    struct arena scratch = {0};
    struct buf text = {.arena = &scratch};
    json_t *value = NULL;
    if (!is_sealed)
        return json_read(path, &value, d) ? value : NULL;
    if (fs_read(path, LARGEST_FILE, &text, d)) {
        if (json_seal_of(buf_text(&text)) == SEAL_WHOLE)
            value = json_loadb(text.bytes, text.n, 0, NULL);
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
    json_t *value = json_pack("{s:i}", "format", format.version);
    json_object_update(value, members);
    json_decref(members);
    return format.is_sealed ? json_seal(a, value) : json_pretty(a, value);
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
