#include "cache/indexes.h"

#include "cache/key_index.h"
#include "util/fs.h"

static void warn(strs *problems, const char *line, struct diag *d)
{
    PUSH(d->arena, *problems, line);
    diag_warn(d, "%s", line);
}

static bool holds_files(strs names)
{
    EACH (name, names)
        if (**name != '.')
            return true;
    return false;
}

/* For a cache that has none of the indexes. */
static void explain_absence(const struct cache_setting *cache, strs files, strs *problems,
                            struct diag *d)
{
    struct arena *a = d->arena;
    struct diag why = {.arena = a};
    const char *shown = url_for_display(a, cache->url), *dir = url_local_path(a, cache->url),
               *line = str_fmt(a, "the cache %s holds nothing that is signed by %s: it has no %s",
                               shown, strs_phrase(a, cache->keys, "or", 3),
                               strs_phrase(a, files, "or", 3));
    strs names = {0};
    if (dir && !fs_list(a, dir, &names, &why))
        warn(problems, str_fmt(a, "the cache %s is not used: %s", shown, why.message), d);
    else if (!dir || holds_files(names))
        warn(problems, line, d);
    else /* an empty folder is no surprise, on a first run */
        PUSH(a, *problems, line);
}

struct failure {
    const char *index, *why; /* `why` is NULL if there is no such index */
    bool is_forbidden;
};
typedef VEC(struct failure) failures;

static bool read_each(struct storage *storage, strs keys, cache_indexes *out, failures *failed,
                      struct diag *d)
{
    struct arena *a = d->arena;
    EACH (path, keys) {
        struct public_key key;
        struct diag why = {.arena = a};
        if (!ed25519_read(*path, false, &key, d))
            return false;
        struct key_index x = {storage, index_file_name(a, &key), .key = &key};
        bool ok = key_index_read(&x, &why);
        if (ok && x.exists)
            PUSH(a, *out, json_incref(x.entries));
        else
            PUSH(a, *failed, {x.name, ok ? NULL : diag_line(&why), x.failure.is_forbidden});
        key_index_close(&x);
    }
    return true;
}

bool indexes_read(const struct sources *sources, const struct cache_setting *cache,
                  struct storage *storage, cache_indexes *out, strs *problems, struct diag *d)
{
    struct arena *a = d->arena;
    const char *shown = url_for_display(a, cache->url);
    size_t before = out->n;
    failures failed = {0};
    strs absent = {0};
    if (sources->offline && !url_local_path(a, cache->url)) {
        PUSH(a, *problems, str_fmt(a, "the cache %s is not tried, because of --offline", shown));
        return true;
    }
    bool ok = storage_open(a, sources, cache->url, false, storage, d);
    if (ok) {
        storage->has_rival = cache->has_rival;
        ok = read_each(storage, cache->keys, out, &failed, d);
        storage_rest(storage);
    }
    if (!ok) {
        d->loc = cache->loc;
        return false;
    }
    bool is_used = out->n > before;
    EACH (f, failed) {
        /* A server that refuses one index and serves another does not have the first. */
        if (!f->why || (f->is_forbidden && is_used))
            PUSH(a, absent, f->index);
        else
            warn(problems,
                 str_fmt(a, "the cache %s is %s: %s", shown,
                         is_used ? "used only in part" : "not used", f->why),
                 d);
    }
    if (absent.n == cache->keys.n)
        explain_absence(cache, absent, problems, d);
    return true;
}
