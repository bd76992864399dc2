#include "cache/key_index.h"

#include "cache/editions.h"
#include "store/paths.h"

#include <ctype.h>

/* In a folder: the archives that a prune is about to remove, a line each. */
#define PENDING ".pruning"

static bool has_editions(const struct key_index *x)
{
    return x->storage->kind->has_editions;
}

bool key_index_open(struct storage *s, const char *secret_path, struct key_index *out,
                    struct diag *d)
{
    struct public_key *key = NEW(s->arena, struct public_key);
    *out = (struct key_index){.storage = s, .key = key, .secret_path = secret_path};
    if (!ed25519_read(secret_path, true, key, d))
        return false;
    out->name = index_file_name(s->arena, key);
    return true;
}

bool key_index_read(struct key_index *x, struct diag *d)
{
    json_t *body;
    key_index_close(x);
    x->entries = json_object();
    x->leaving = json_object();
    x->failure = (struct index_file_failure){0};
    if (has_editions(x))
        return editions_read(x, d);
    if (!index_file_get(x->storage, x->name, x->key, &body, &x->failure, d))
        return false;
    x->exists = body;
    if (body) {
        json_decref(x->entries);
        x->entries = json_incref(json_object_get(body, "nodes"));
    }
    json_decref(body);
    return true;
}

/* Signing an index that someone has altered would vouch for whatever they put in. */
bool key_index_read_own(struct key_index *x, struct diag *d)
{
    if (key_index_read(x, d))
        return true;
    d->message = str_fmt(d->arena, "cannot change the cache %s: %s", x->storage->shown, d->message);
    if (x->failure.damaged)
        diag_hint(d, "remove %s from it, and push everything again", x->failure.damaged);
    return false;
}

bool key_index_write(struct key_index *x, struct diag *d)
{
    return has_editions(x) ? editions_write(x, d)
                           : index_file_put(x->storage, x->name, x->secret_path,
                                            json_pack("{s:O}", "nodes", x->entries), d);
}

/* A login may be allowed to push and not to delete, and old editions do no harm. */
void key_index_end_push(struct key_index *x)
{
    editions_tidy(x, &(struct diag){.arena = x->storage->arena});
}

void key_index_close(struct key_index *x)
{
    json_decref(x->entries);
    json_decref(x->leaving);
    x->entries = x->leaving = NULL;
}

/* With editions an archive belongs to one key, since a push sees only its own key's prunes. */
static const char *ending(struct arena *a, const struct key_index *x)
{
    return str_fmt(a, ".%s" ARCHIVE_ENDING, str_after(x->name, INDEX_FILE_START));
}

/* As a registry's tags have to be, with room for the rest of the name. */
static const char *plain_label(struct arena *a, const char *label)
{
    enum { LONGEST = 36 };
    const char *hash = strrchr(label, '-');
    char *start = str_ndup(a, label, hash - label < LONGEST ? (size_t)(hash - label) : LONGEST);
    for (char *c = start; *c; c++)
        if (!isalnum((unsigned char)*c) && (c == start || !strchr(".-", *c)))
            *c = '_';
    return str_fmt(a, "%s%s", start, hash);
}

const char *key_index_name_archive(struct arena *a, const struct key_index *x, const char *label,
                                   const char *sha256)
{
    if (!has_editions(x))
        return str_fmt(a, "%s.%.16s" ARCHIVE_ENDING, label, sha256);
    for (unsigned round = 0;; round++) {
        const char *name =
            str_fmt(a, "%s.%.16s.%u%s", plain_label(a, label), sha256, round, ending(a, x));
        if (!json_object_get(x->leaving, name))
            return name;
    }
}

bool key_index_holds(const struct key_index *x, const char *hash)
{
    const json_t *entry = json_object_get(x->entries, hash);
    return entry && !editions_is_leaving(x, entry);
}

bool key_index_may_delete(const struct key_index *x, const char *file)
{
    return has_editions(x) ? str_ends(file, ending(x->storage->arena, x))
                           : named_for_prefix(file) && str_ends(file, ARCHIVE_ENDING);
}

static bool add_pending(void *context, struct buf *text, struct diag *d)
{
    struct key_index *x = context;
    strs files = str_split(d->arena, buf_lines(text), "\n");
    EACH (file, files)
        json_object_set_new(x->leaving, *file, json_integer(0));
    return true;
}

void key_index_find_unfinished(struct key_index *x)
{
    if (!has_editions(x))
        storage_read(x->storage, PENDING, add_pending, x, NULL,
                     &(struct diag){.arena = x->storage->arena});
}

bool key_index_let_go(struct key_index *x, strs files, struct diag *d)
{
    if (!has_editions(x))
        return storage_write(x->storage, PENDING, strs_join(x->storage->arena, files, "\n"), d) &&
               key_index_write(x, d);
    EACH (file, files)
        json_object_set_new(x->leaving, *file, json_integer(time(NULL)));
    return key_index_write(x, d) && key_index_read_own(x, d);
}

bool key_index_end_prune(struct key_index *x, struct diag *d)
{
    return has_editions(x) ? editions_tidy(x, d) : storage_remove(x->storage, PENDING, d);
}
