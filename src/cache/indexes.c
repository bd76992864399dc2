#include "cache/indexes.h"

#include "cache/catalog.h"
#include "fetch/attempts.h"
#include "util/cache.h"
#include "util/fs.h"

#include <stdlib.h>
#include <unistd.h>

struct reading {
    const struct sources *sources;
    struct public_key key;
    json_t *entries;
};

static bool read_index(void *context, struct attempt *t)
{
    struct reading *r = context;
    struct arena *a = t->diag.arena;
    const char *local = url_local_path(a, t->location);
    if (local) {
        t->transfer.absent = !fs_exists(local);
        return !t->transfer.absent && catalog_read(local, &r->key, &r->entries, &t->diag);
    }
    const char *dir = cache_dir(a, str_or(getenv("TMPDIR"), "/tmp")),
               *temp = fs_temp_name(a, path_join(a, dir, path_base(t->location)));
    bool ok = fs_make_dirs(dir, &t->diag) &&
              download_once(r->sources, t->location, temp, &t->transfer, &t->diag) &&
              catalog_read(temp, &r->key, &r->entries, &t->diag);
    unlink(temp);
    return ok;
}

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

bool indexes_read(const struct sources *sources, const struct cache_setting *cache, catalogs *out,
                  strs *problems, struct diag *d)
{
    struct arena *a = d->arena;
    const char *shown = url_for_display(a, cache->url);
    size_t before = out->n;
    attempts failed = {0};
    strs absent = {0};
    if (sources->offline && !url_local_path(a, cache->url)) {
        PUSH(a, *problems, str_fmt(a, "the cache %s is not tried, because of --offline", shown));
        return true;
    }
    EACH (path, cache->keys) {
        struct reading r = {.sources = sources};
        attempts own = {0};
        if (!ed25519_read(*path, false, &r.key, d)) {
            d->loc = cache->loc;
            return false;
        }
        strs places = STRS(a, path_join(a, cache->url, catalog_file_name(a, &r.key)));
        if (attempts_run(a, places, read_index, &r, &own))
            PUSH(a, *out, r.entries);
        else
            PUSH(a, failed, own.at[0]);
    }
    bool is_used = out->n > before;
    EACH (t, failed) {
        /* A server that refuses one index and serves another does not have the first. */
        if (t->transfer.absent || (t->transfer.forbidden && is_used))
            PUSH(a, absent, path_base(t->location));
        else
            warn(problems,
                 str_fmt(a, "the cache %s is %s: %s: %s", shown,
                         is_used ? "used only in part" : "not used", path_base(t->location),
                         diag_line(&t->diag)),
                 d);
    }
    if (absent.n == cache->keys.n)
        explain_absence(cache, absent, problems, d);
    return true;
}
