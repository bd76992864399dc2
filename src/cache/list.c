#include "cache/list.h"

#include "cache/key_index.h"

typedef VEC(json_t *) entry_list;

static bool read_keys(struct arena *a, strs paths, strs *names, struct map *keys, struct diag *d)
{
    EACH (path, paths) {
        struct public_key *key = NEW(a, struct public_key);
        if (!ed25519_read(*path, true, key, &(struct diag){.arena = a}) &&
            !ed25519_read(*path, false, key, d))
            return false;
        strs_add_once(a, names, index_file_name(a, key));
        map_put(a, keys, index_file_name(a, key), key);
    }
    return true;
}

static bool find_indexes(struct storage *s, strs *names, struct diag *d)
{
    strs files;
    if (!storage_list(s->arena, s, INDEX_FILE_START, &files, d))
        return false;
    EACH (file, files)
        if (index_file_name_in(s->arena, *file))
            strs_add_once(s->arena, names, index_file_name_in(s->arena, *file));
    return true;
}

static bool add_installs(struct key_index *x, entry_list *list, struct diag *d)
{
    bool ok = key_index_read(x, d);
    if (!ok)
        d->message =
            str_fmt(d->arena, "cannot read the cache %s: %s", x->storage->shown, d->message);
    for (void *i = json_object_iter(x->entries); ok && i;
         i = json_object_iter_next(x->entries, i)) {
        json_t *entry = json_object_iter_value(i);
        if (!cache_entry_archive(entry, "file"))
            continue;
        json_put(entry, "hash", json_object_iter_key(i));
        json_put(entry, "key", str_after(x->name, INDEX_FILE_START));
        json_object_set_new(entry, "verified", json_boolean(x->key));
        json_object_del(entry, "status"); /* where it was built */
        PUSH(x->storage->arena, *list, json_incref(entry));
    }
    key_index_close(x);
    return ok;
}

static int compare_entries(const void *x, const void *y)
{
    static const char *const members[] = {"name", "version", "hash", "key"};
    int order = 0;
    for (size_t i = 0; !order && i < COUNT(members); i++)
        order = strverscmp(
            str_or(json_string_value(json_object_get(*(json_t *const *)x, members[i])), ""),
            str_or(json_string_value(json_object_get(*(json_t *const *)y, members[i])), ""));
    return order;
}

bool cache_list(struct storage *s, strs keys, bool only_those, json_t **out, struct diag *d)
{
    struct map by_name = {0};
    strs names = {0};
    entry_list list = {0};
    if (!keys.n && !s->kind->list) {
        diag_input(d, "a web server does not say which keys have pushed to %s", s->shown);
        return diag_hint(d, "name one with --key");
    }
    bool ok = read_keys(s->arena, keys, &names, &by_name, d) &&
              (only_those || !s->kind->list || find_indexes(s, &names, d));
    EACH (name, names)
        ok = ok &&
             add_installs(&(struct key_index){s, *name, .key = map_get(&by_name, *name)}, &list, d);
    SORT(list, compare_entries);
    *out = ok ? json_array() : NULL;
    EACH (entry, list)
        json_array_append_new(*out, *entry);
    return ok;
}
