#include "cache/caches.h"

#include "cache/catalog.h"
#include "fetch/download.h"
#include "graph/json.h"
#include "graph/toolchain.h"
#include "util/cache.h"
#include "util/fs.h"
#include "util/tree.h"

#include <stdlib.h>
#include <unistd.h>

struct opener {
    struct caches *caches;
    struct host *host;
    const struct sources *sources;
    struct arena *arena;
};

static const char *judge(struct host *host, const json_t *entry)
{
    struct arena *a = host->arena;
    const char *os = str_or(json_get(a, entry, "os"), "?"),
               *target = str_or(json_get(a, entry, "target"), "?");
    if (!str_eq(os, host->os))
        return str_fmt(a, "it was built for %s, and this host is %s", os, host->os);
    return host_runs_target(host, target)
               ? NULL
               : str_fmt(a, "it was built for the target %s, which this CPU does not run", target);
}

static void add_binary(struct opener *o, const char *url, const char *hash, const json_t *entry)
{
    struct arena *a = o->arena;
    const json_t *archive = json_object_get(entry, "archive");
    const char *file = json_get(a, archive, "file"), *sha256 = json_get(a, archive, "sha256"),
               *prefix = json_get(a, entry, "prefix"), *name = json_get(a, entry, "name");
    if (!prefix || !name ||
        (archive && (!file || strchr(file, '/') || !sha256 || !str_is_hex(sha256, 64))))
        return;
    struct binary *b = NEW(a, struct binary), *last = map_get(&o->caches->by_hash, hash);
    *b = (struct binary){
        .name = name,
        .hash = hash,
        .entry = entry,
        .archive = {.sha256 = sha256, .urls = file ? STRS(a, path_join(a, url, file)) : (strs){0}},
        .opt = STRS(a, path_dir(a, prefix), json_get(a, archive, "real_opt")),
        .remote = !url_local_path(a, url),
        .unfit = judge(o->host, entry)};
    while (last && last->next)
        last = last->next;
    if (last) {
        last->next = b;
        return;
    }
    map_put(a, &o->caches->by_hash, hash, b);
    PUSH(a, o->caches->binaries, b);
}

/* Sets *entries to NULL if the cache has no index for the key. */
static bool read_catalog(struct opener *o, const char *url, const struct public_key *key,
                         json_t **entries, struct diag *d)
{
    struct arena *a = o->arena;
    const char *name = catalog_file_name(a, key), *place = path_join(a, url, name),
               *local = url_local_path(a, place);
    *entries = NULL;
    if (local)
        return !fs_exists(local) || catalog_read(local, key, entries, d);
    const char *dir = cache_dir(a, str_or(getenv("TMPDIR"), "/tmp")),
               *temp = fs_temp_name(a, path_join(a, dir, name));
    struct transfer transfer = {0};
    bool ok = fs_make_dirs(dir, d) && download_once(o->sources, place, temp, &transfer, d) &&
              catalog_read(temp, key, entries, d);
    unlink(temp);
    return ok || transfer.absent;
}

static bool open_cache(struct opener *o, const struct cache_setting *cache, struct diag *d)
{
    struct arena *a = o->arena;
    struct caches *c = o->caches;
    const char *shown = url_for_display(a, cache->url), *dir = url_local_path(a, cache->url);
    size_t before = c->catalogs.n + c->problems.n;
    if (!dir && o->sources->offline) {
        PUSH(a, c->problems, str_fmt(a, "the cache %s is not tried, because of --offline", shown));
        return true;
    }
    EACH (path, cache->keys) {
        struct public_key key;
        struct diag problem = {.arena = a};
        json_t *entries;
        if (!ed25519_read(*path, false, &key, d)) {
            d->loc = cache->loc;
            return false;
        }
        if (!read_catalog(o, cache->url, &key, &entries, &problem)) {
            PUSH(a, c->problems,
                 str_fmt(a, "the cache %s is not used: %s", shown, diag_line(&problem)));
            diag_warn(d, "%s", c->problems.at[c->problems.n - 1]);
        } else if (entries) {
            PUSH(a, c->catalogs, entries);
            for (void *i = json_object_iter(entries); i; i = json_object_iter_next(entries, i))
                add_binary(o, cache->url, json_object_iter_key(i), json_object_iter_value(i));
        }
    }
    if (c->catalogs.n + c->problems.n > before)
        return true;
    PUSH(a, c->problems,
         str_fmt(a, "the cache %s holds nothing that is signed by %s", shown,
                 strs_phrase(a, cache->keys, "or", 3)));
    /* An empty cache is no surprise, on a first run. */
    if (dir && tree_glob(a, dir, "index-*").n)
        diag_warn(d, "%s", c->problems.at[c->problems.n - 1]);
    return true;
}

bool caches_open(struct host *host, const struct sources *sources, struct store *store,
                 struct caches *out, struct diag *d)
{
    struct opener o = {out, host, sources, host->arena};
    *out = (struct caches){.store = store};
    EACH (cache, host->config->caches)
        if (!open_cache(&o, cache, d))
            return false;
    return true;
}

void caches_close(struct caches *caches)
{
    EACH (catalog, caches->catalogs)
        json_decref(*catalog);
    *caches = (struct caches){0};
}

const struct binary *caches_binary(const struct caches *caches, const char *hash)
{
    const struct binary *binary = map_get(&caches->by_hash, hash);
    return binary && !binary->unfit ? binary : NULL;
}

/* NULL if it, or something that it needs, is neither installed nor cached nor on the host. */
static const struct node *whole_node(void *context, const char *hash)
{
    struct caches *c = context;
    struct arena *a = c->store->arena;
    const struct node **known = map_get(&c->nodes, hash), *node = store_get(c->store, hash);
    if (known || node)
        return node ? node : *known;
    map_put(a, &c->nodes, hash, known = NEW(a, const struct node *));
    const struct binary *binary = caches_binary(c, hash);
    if (!binary || node_from_json(a, binary->entry, whole_node, c, &node) != NODE_READ ||
        !str_eq(node->hash, hash))
        return NULL;
    if (!binary->archive.sha256)
        return *known = node->here->state == NODE_EXTERNAL && fs_is_dir(node->here->prefix) ? node
                                                                                            : NULL;
    node->here->state = NODE_CACHED;
    node->here->prefix = store_prefix_for(c->store, node);
    EACH (edge, node->built_with)
        if (store_names_prefix(edge->node->here->prefix))
            edge->node->here->prefix = store_prefix_for(c->store, edge->node);
    return *known = node;
}

nodes caches_find(struct caches *caches, const char *name_or_null, const char *hash_start)
{
    nodes found = {0};
    EACH (binary, caches->binaries) {
        bool fits = (!name_or_null || str_eq((*binary)->name, name_or_null)) &&
                    str_starts((*binary)->hash, hash_start);
        const struct node *node = fits ? whole_node(caches, (*binary)->hash) : NULL;
        if (node)
            PUSH(caches->store->arena, found, node);
    }
    return found;
}

void caches_spare_build(struct caches *caches, struct store *store, const struct node *node)
{
    const struct node *installed = store_get(store, node->hash);
    if (installed) {
        node->here->state = NODE_INSTALLED;
        node->here->requested = installed->here->requested;
        node->here->installed_at = installed->here->installed_at;
        node->here->owed = installed->here->owed;
        toolchain_borrow_programs(node->toolchain, installed->toolchain);
    } else if (caches_binary(caches, node->hash)) {
        const struct node *cached = whole_node(caches, node->hash);
        node->here->state = NODE_CACHED;
        /* This host may lack a compiler, and then only the cache knows its programs. */
        if (cached)
            toolchain_borrow_programs(node->toolchain, cached->toolchain);
    }
}

void caches_explain_miss(const struct caches *caches, const char *name, struct diag *d)
{
    enum { MOST_SHOWN = 3 };
    size_t shown = 0;
    EACH (binary, caches->binaries)
        if (str_eq((*binary)->name, name) && shown++ < MOST_SHOWN)
            diag_note(
                d, "a cache has %s/%.*s, but %s", name, SHORT_HASH, (*binary)->hash,
                str_or((*binary)->unfit, "it does not fit, or lacks something that it needs"));
}
