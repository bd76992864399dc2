#include "cache/editions.h"

#include "util/crypto.h"
#include "util/fs.h"
#include "util/proc.h"

#include <stdlib.h>
#include <unistd.h>

typedef VEC(json_t *) bodies;

/* The newest first, since that replaces most. One that has gone since it was listed has been
 * replaced too, and then `is_stale` is set. If it is listed again it is still being written. */
static bool read_current(struct key_index *x, struct map *missed, bodies *out, bool *is_stale,
                         struct diag *d)
{
    struct arena *a = x->storage->arena;
    struct map replaced = {0};
    strs names;
    x->current = x->former = (strs){0};
    x->has_gap = *is_stale = false;
    if (!storage_list(a, x->storage, str_fmt(a, "%s-", x->name), &names, d))
        return false;
    for (size_t i = names.n; i-- && !*is_stale;) {
        const char *name = names.at[i];
        json_t *body;
        if (!index_file_name_in(a, name))
            continue;
        unsigned long number = strtoul(name + strlen(x->name) + 1, NULL, 10);
        x->number = number > x->number ? number : x->number;
        if (map_get(&replaced, name)) {
            PUSH(a, x->former, name);
            continue;
        }
        if (!index_file_get(x->storage, name, x->key, &body, &x->failure, d))
            return false;
        if (!body) {
            *is_stale = map_add(a, missed, name);
            x->has_gap = true;
            continue;
        }
        PUSH(a, *out, body);
        PUSH(a, x->current, name);
        strs earlier = json_strs(a, json_object_get(body, "replaces"));
        EACH (each, earlier)
            map_add(a, &replaced, *each);
    }
    return true;
}

bool editions_is_leaving(const struct key_index *x, const json_t *entry)
{
    return json_object_get(x->leaving, str_or(cache_entry_archive(entry, "file"), ""));
}

static void merge(struct key_index *x, bodies all)
{
    EACH (body, all)
        json_object_update_missing(x->leaving, json_object_get(*body, "leaving"));
    EACH (body, all) {
        json_t *entries = json_object_get(*body, "nodes");
        for (void *i = json_object_iter(entries); i; i = json_object_iter_next(entries, i)) {
            const json_t *known = json_object_get(x->entries, json_object_iter_key(i));
            if (!known || editions_is_leaving(x, known))
                json_object_set(x->entries, json_object_iter_key(i), json_object_iter_value(i));
        }
    }
}

/* A push that raced a prune brings back the entries that the prune took out. Each counts if the
 * prune saw it in time and spared its archive. */
static bool drop_deleted(struct key_index *x, struct diag *d)
{
    for (void *i = json_object_iter(x->entries), *next; i; i = next) {
        const json_t *entry = json_object_iter_value(i);
        struct storage_file file = {.exists = true};
        next = json_object_iter_next(x->entries, i);
        if (editions_is_leaving(x, entry) &&
            !storage_look(x->storage, cache_entry_archive(entry, "file"), NULL, &file, d))
            return false;
        if (!file.exists)
            json_object_del(x->entries, json_object_iter_key(i));
    }
    return true;
}

bool editions_read(struct key_index *x, struct diag *d)
{
    enum { TRIES = 50 };
    struct map missed = {0};
    bool ok = true, is_stale = true;
    for (int i = 0; ok && is_stale && i < TRIES; i++) {
        bodies all = {0};
        ok = read_current(x, &missed, &all, &is_stale, d);
        if (ok && !is_stale)
            merge(x, all);
        EACH (body, all)
            json_decref(*body);
    }
    x->exists = x->current.n;
    if (ok && is_stale)
        return diag_fail(d, "its index changes faster than it can be read");
    return ok && drop_deleted(x, d);
}

/* No prune is still at work after a day. */
static json_t *still_leaving(json_t *leaving)
{
    enum { DAY = 86400 };
    json_t *recent = json_object();
    for (void *i = json_object_iter(leaving); i; i = json_object_iter_next(leaving, i))
        if (json_integer_value(json_object_iter_value(i)) > time(NULL) - DAY)
            json_object_set(recent, json_object_iter_key(i), json_object_iter_value(i));
    return recent;
}

bool editions_write(struct key_index *x, struct diag *d)
{
    struct arena scratch = {0}, *a = &scratch;
    strs replaced = {0};
    strs_extend(a, &replaced, x->current);
    strs_extend(a, &replaced, x->former);
    const char *writer = str_fmt(a, "%s %d %.9f", fs_host_name(), getpid(), proc_clock()),
               *name = str_fmt(a, "%s-%010lu-%.16s", x->name, x->number + 1,
                               sha256_hex(a, writer, strlen(writer)));
    bool ok = index_file_put(x->storage, name, x->secret_path,
                             json_pack("{s:O, s:o, s:o}", "nodes", x->entries, "replaces",
                                       json_texts(replaced), "leaving", still_leaving(x->leaving)),
                             d);
    arena_free(a);
    return ok;
}

bool editions_tidy(struct key_index *x, struct diag *d)
{
    EACH (name, x->former)
        if (!storage_remove(x->storage, *name, d))
            return false;
    return true;
}
