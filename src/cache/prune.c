#include "cache/prune.h"

#include "cache/key_index.h"

/* An install that the index is to lose. */
struct dropped {
    const char *hash, *id, *file;
};

struct doomed {
    const char *file;
    double bytes;
};

struct pruner {
    struct arena *arena;
    struct storage *storage;
    struct key_index index;
    strs names;                  /* in the cache */
    struct map kept;             /* hashes */
    struct map listed, released; /* archives that some index lists, and that ours has let go */
    VEC(struct dropped) dropped;
    VEC(struct doomed) doomed;
    bool is_changed;
};

static void keep(struct pruner *p, const char *hash)
{
    const json_t *deps = json_object_get(json_object_get(p->index.entries, hash), "deps");
    if (map_add(p->arena, &p->kept, hash))
        for (size_t i = 0; i < json_array_size(deps); i++)
            keep(p, str_or(json_get(p->arena, json_array_get(deps, i), "hash"), ""));
}

static void drop_entries(struct pruner *p)
{
    struct arena *a = p->arena;
    json_t *entries = p->index.entries;
    for (void *i = json_object_iter(entries), *next; i; i = next) {
        const json_t *entry = json_object_iter_value(i);
        const char *hash = str_dup(a, json_object_iter_key(i)),
                   *file = cache_entry_archive(entry, "file");
        next = json_object_iter_next(entries, i);
        if (map_get(&p->kept, hash))
            continue;
        if (file) {
            file = str_dup(a, file);
            map_add(a, &p->released, file);
            PUSH(a, p->dropped, {hash, cache_entry_id(a, entry, hash), file});
        }
        json_object_del(entries, hash);
        p->is_changed = true;
    }
}

/* Returns the number of installs. */
static size_t note_listed(struct pruner *p, json_t *entries)
{
    size_t count = 0;
    for (void *i = json_object_iter(entries); i; i = json_object_iter_next(entries, i)) {
        const char *file = cache_entry_archive(json_object_iter_value(i), "file");
        if (file && !map_get(&p->listed, file))
            map_add(p->arena, &p->listed, str_dup(p->arena, file));
        count += file != NULL;
    }
    return count;
}

/* Keys share archives only where an index is one file. The others' signatures cannot be checked
 * without their keys, and need not be in order to keep. */
static bool note_other_indexes(struct pruner *p, struct diag *d)
{
    EACH (name, p->names) {
        if (!str_eq(*name, index_file_name_in(p->arena, *name)) || str_eq(*name, p->index.name))
            continue;
        struct key_index other = {.storage = p->storage, .name = *name};
        bool ok = key_index_read(&other, d);
        note_listed(p, other.entries);
        key_index_close(&other);
        if (!ok)
            return diag_fail(d, "an index of %s cannot be read, and may list any archive: %s",
                             p->storage->shown, d->message);
    }
    return true;
}

/* A young archive that no index lists may be a running push's. */
static bool choose_files(struct pruner *p, struct diag *d)
{
    key_index_find_unfinished(&p->index);
    EACH (name, p->names) {
        struct storage_file file;
        if (map_get(&p->listed, *name) || !key_index_may_delete(&p->index, *name))
            continue;
        if (!storage_look(p->storage, *name, NULL, &file, d))
            return false;
        if (file.exists &&
            (map_get(&p->released, *name) || json_object_get(p->index.leaving, *name) ||
             (!p->index.has_gap && storage_is_abandoned(file.time))))
            PUSH(p->arena, p->doomed, {*name, file.bytes});
    }
    return true;
}

static bool choose(struct pruner *p, strs kept, struct diag *d)
{
    if (!key_index_read_own(&p->index, d) ||
        !storage_list(p->arena, p->storage, "", &p->names, d) || !note_other_indexes(p, d))
        return false;
    EACH (hash, kept)
        keep(p, *hash);
    drop_entries(p);
    note_listed(p, p->index.entries);
    return choose_files(p, d);
}

/* Whatever the index lists by now stays. */
static void settle(struct pruner *p, struct pruned *out, struct diag *d)
{
    struct arena *a = p->arena;
    *out = (struct pruned){.kept = note_listed(p, p->index.entries)};
    EACH (each, p->dropped) {
        if (json_object_get(p->index.entries, each->hash)) {
            map_add(a, &p->listed, each->file);
            continue;
        }
        PUSH(a, out->hashes, each->hash);
        PUSH(a, out->ids, each->id);
    }
    EACH (each, p->doomed)
        if (!map_get(&p->listed, each->file)) {
            PUSH(a, out->files, each->file);
            out->bytes += each->bytes;
        }
    size_t spared = p->dropped.n - out->hashes.n;
    if (spared)
        diag_warn(d, "a push ran at the same time, so %zu install%s that no lock names had to stay",
                  spared, plural(spared));
}

static bool carry_out(struct pruner *p, struct pruned *out, struct diag *d)
{
    if ((p->is_changed || out->files.n) && !key_index_let_go(&p->index, out->files, d))
        return false;
    settle(p, out, d);
    EACH (file, out->files)
        if (!storage_remove(p->storage, *file, d))
            return diag_note(d,
                             "the index is pruned, and another prune will try the archives again");
    return key_index_end_prune(&p->index, d);
}

static bool prune(struct pruner *p, const struct prune_request *request, struct pruned *out,
                  struct diag *d)
{
    struct storage *s = p->storage;
    if (!key_index_open(s, request->secret_path, &p->index, d) || !key_index_read_own(&p->index, d))
        return false;
    if (!p->index.exists)
        return diag_input(d, "%s holds nothing that is signed by %s: it has no %s", s->shown,
                          request->secret_path, p->index.name);
    if (!request->dry_run && (!storage_prepare(s, d) || !storage_lock(s, d)))
        return false;
    if (!choose(p, request->kept, d))
        return false;
    settle(p, out, d);
    return request->dry_run || carry_out(p, out, d);
}

bool prune_cache(struct arena *a, const struct prune_request *request, struct pruned *out,
                 struct diag *d)
{
    struct pruner p = {.arena = a, .storage = request->storage};
    bool ok = prune(&p, request, out, d);
    key_index_close(&p.index);
    storage_rest(p.storage);
    return ok;
}
