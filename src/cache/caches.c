#include "cache/caches.h"

#include "cache/index_file.h"
#include "cache/key_index.h"
#include "graph/json.h"
#include "graph/target.h"
#include "graph/toolchain.h"
#include "host/changes.h"
#include "store/paths.h"
#include "util/fs.h"
#include "util/url.h"

static void warn_of_cache(strs *problems, const char *line, struct diag *d)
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
        warn_of_cache(problems, str_fmt(a, "the cache %s is not used: %s", shown, why.message), d);
    else if (!dir || holds_files(names))
        warn_of_cache(problems, line, d);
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

/* Opens `storage`, and adds to `out` the entries that each of its keys has signed. What is in the
 * way adds a line to `problems`, and as a rule a warning. Only a bad key or address is an error. */
static bool read_indexes(const struct sources *sources, const struct cache_setting *cache,
                         struct storage *storage, cache_indexes *out, strs *problems,
                         struct diag *d)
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
            warn_of_cache(problems,
                          str_fmt(a, "the cache %s is %s: %s", shown,
                                  is_used ? "used only in part" : "not used", f->why),
                          d);
    }
    if (absent.n == cache->keys.n)
        explain_absence(cache, absent, problems, d);
    return true;
}

#define ALTERED "its description does not match its hash"

enum { MOST_SHOWN = 3 };

static const char *target_problem(struct arena *a, const char *target)
{
    return str_fmt(a, "it was built for the target %s, which this CPU does not run", target);
}

/* A binary for a newer CPU of this architecture can be restored, for the nodes that have one. The
 * resolver takes it only if the request names its target. */
static const char *why_unfit(struct host *host, const json_t *entry)
{
    struct arena *a = host->arena;
    const char *os = str_or(json_get(a, entry, "os"), "?"),
               *target = str_or(json_get(a, entry, "target"), "?");
    if (!str_eq(os, host->os))
        return str_fmt(a, "it was built for %s, and this host is %s", os, host->os);
    return target_family(target) && !str_eq(target_family(target), target_host_arch())
               ? target_problem(a, target)
               : NULL;
}

static void add_binary(struct caches *c, struct host *host, struct storage *storage,
                       const char *hash, const json_t *entry)
{
    struct arena *a = host->arena;
    const char *url = storage->url;
    const json_t *archive = json_object_get(entry, "archive");
    const char *file = json_get(a, archive, "file"), *sha256 = json_get(a, archive, "sha256"),
               *prefix = json_get(a, entry, "prefix"), *name = json_get(a, entry, "name");
    if (!prefix || !name ||
        (archive && (!file || strchr(file, '/') || !sha256 || !str_is_hex(sha256, 64))))
        return;
    struct binary *b = NEW(a, struct binary), *last = map_get(&c->by_hash, hash);
    *b = (struct binary){
        .name = name,
        .hash = hash,
        .cache = storage->shown,
        .storage = storage,
        .entry = entry,
        .archive = {.sha256 = sha256, .urls = file ? STRS(a, path_join(a, url, file)) : (strs){0}},
        .opt = STRS(a, path_dir(a, prefix), json_get(a, archive, "real_opt")),
        .borrowed_opts = json_strs(a, json_object_get(archive, "borrowed_opts")),
        .remote = !url_local_path(a, url),
        .unfit = why_unfit(host, entry)};
    while (last && last->next)
        last = last->next;
    if (last)
        last->next = b;
    else
        map_put(a, &c->by_hash, hash, b);
    binaries *namesakes = map_get(&c->by_name, name);
    if (!namesakes)
        map_put(a, &c->by_name, name, namesakes = NEW(a, binaries));
    PUSH(a, *namesakes, b);
    PUSH(a, c->all, b);
}

bool caches_open(struct host *host, const struct sources *sources, struct store *store,
                 struct caches *out, struct diag *d)
{
    *out = (struct caches){.store = store, .host = host, .diag = d};
    EACH (cache, host->config->caches) {
        size_t next = out->indexes.n;
        struct storage *storage = NEW(host->arena, struct storage);
        if (!read_indexes(sources, cache, storage, &out->indexes, &out->problems, d))
            return false;
        for (; next < out->indexes.n; next++) {
            json_t *entries = out->indexes.at[next];
            for (void *i = json_object_iter(entries); i; i = json_object_iter_next(entries, i))
                add_binary(out, host, storage, json_object_iter_key(i), json_object_iter_value(i));
        }
    }
    return true;
}

void caches_close(struct caches *caches)
{
    EACH (index, caches->indexes)
        json_decref(*index);
    *caches = (struct caches){0};
}

void caches_pass_over(struct caches *caches, const char *hash, const char *why)
{
    for (struct binary *b = map_get(&caches->by_hash, hash); b; b = b->next)
        b->unfit = why;
}

const struct binary *caches_binary(const struct caches *caches, const char *hash)
{
    const struct binary *binary = map_get(&caches->by_hash, hash);
    return binary && !binary->unfit ? binary : NULL;
}

static bool download(const struct sources *sources, const char *path, struct attempt *t)
{
    const struct binary *b = sources->downloader;
    struct storage *s = b->storage;
    const struct sources *usual = s->http.sources;
    s->http.sources = sources; /* which shows the progress */
    bool ok = s->kind->get(s,
                           &(struct storage_call){.name = cache_entry_archive(b->entry, "file"),
                                                  .sha256 = b->archive.sha256,
                                                  .path = path},
                           t);
    storage_rest(s);
    s->http.sources = usual;
    return ok;
}

bool caches_fetch(const struct sources *sources, const struct binary *binary, const char **path,
                  struct diag *d)
{
    struct sources direct = *sources;
    direct.mirrors = (strs){0};
    direct.download = download;
    direct.downloader = binary;
    return sources_fetch(&direct, &binary->archive, path, d);
}

/* As caches_binary, once the entries for the hash that do not describe it have been dropped. */
static const struct binary *vetted_binary(struct caches *c, const char *hash)
{
    struct binary *first = map_get(&c->by_hash, hash);
    if (!first || first->is_vetted)
        return caches_binary(c, hash);
    hash = first->hash; /* which lasts as long as the map */
    for (struct binary **link = &first, *b; (b = *link);) {
        b->is_vetted = true;
        if (cache_entry_describes(b->entry, hash)) {
            link = &b->next;
            continue;
        }
        b->unfit = str_or(b->unfit, ALTERED);
        diag_warn(c->diag, "%s/%.*s in the cache %s is passed over: %s", b->name, SHORT_HASH, hash,
                  b->cache, ALTERED);
        *link = b->next;
    }
    map_put(c->store->arena, &c->by_hash, hash, first);
    return caches_binary(c, hash);
}

/* Whether this host has the externals that the node's binary needs. */
static bool suits_host(struct caches *c, const struct node *node)
{
    struct binary *binary = map_get(&c->by_hash, node->hash);
    const char *why = binary->unfit ? NULL : host_unfit_for(c->host, node);
    if (why) {
        binary->unfit = why;
        PUSH(c->store->arena, c->refusals,
             str_fmt(c->store->arena, "a cache has %s, but %s", node_id(c->store->arena, node),
                     why));
    }
    return !binary->unfit;
}

/* NULL if it, or something that it needs, is neither installed nor cached nor on the host. */
static const struct node *whole_node(void *context, const char *hash)
{
    struct caches *c = context;
    struct arena *a = c->store->arena;
    const struct node **known = map_get(&c->nodes, hash), *stored = store_get(c->store, hash);
    struct node *node;
    if (known || stored)
        return stored ? stored : *known;
    map_put(a, &c->nodes, hash, known = NEW(a, const struct node *));
    const struct binary *binary = vetted_binary(c, hash);
    if (!binary || node_from_json(a, binary->entry, whole_node, c, &node) != NODE_READ)
        return NULL;
    if (!binary->archive.sha256)
        return *known = node->install.state == NODE_EXTERNAL && fs_is_dir(node->install.prefix)
                            ? node
                            : NULL;
    if (!suits_host(c, node))
        return NULL;
    node->install.state = NODE_CACHED;
    node->install.prefix = store_prefix_for(c->store, node);
    EACH (edge, node->built_with)
        if (prefix_hash(edge->node->install.prefix)) {
            struct node *tool = node_copy(a, edge->node);
            tool->install.prefix = store_prefix_for(c->store, tool);
            edge->node = tool;
        }
    return *known = node;
}

static binaries named(const struct caches *c, const char *name)
{
    const binaries *namesakes = map_get(&c->by_name, name);
    return namesakes ? *namesakes : (binaries){0};
}

static int compare_hashes(const void *x, const void *y)
{
    return strcmp((*(struct binary *const *)x)->hash, (*(struct binary *const *)y)->hash);
}

static binaries starting_with(struct caches *c, const char *hash_start)
{
    size_t low = 0, high = c->all.n;
    binaries found = {0};
    if (!c->is_sorted)
        SORT(c->all, compare_hashes);
    c->is_sorted = true;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(c->all.at[middle]->hash, hash_start) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < c->all.n && str_starts(c->all.at[low]->hash, hash_start); low++)
        PUSH(c->store->arena, found, c->all.at[low]);
    return found;
}

static nodes whole_nodes(struct caches *c, binaries list, const char *name_or_null)
{
    nodes found = {0};
    EACH (b, list) {
        bool fits = (!name_or_null || str_eq((*b)->name, name_or_null)) &&
                    vetted_binary(c, (*b)->hash) == *b;
        const struct node *node = fits ? whole_node(c, (*b)->hash) : NULL;
        if (node)
            PUSH(c->store->arena, found, node);
    }
    found.cap = found.n; /* callers share it */
    return found;
}

nodes caches_find(struct caches *caches, const char *name_or_null, const char *hash_start)
{
    if (!name_or_null || *hash_start)
        return whole_nodes(caches, starting_with(caches, hash_start), name_or_null);
    binaries list = named(caches, name_or_null);
    nodes *known = map_get(&caches->nodes_by_name, name_or_null);
    if (list.n && !known) {
        *(known = NEW(caches->store->arena, nodes)) = whole_nodes(caches, list, NULL);
        map_put(caches->store->arena, &caches->nodes_by_name, list.at[0]->name, known);
    }
    return known ? *known : (nodes){0};
}

void caches_spare_build(struct caches *caches, struct store *store, struct node *node)
{
    const struct node *installed = store_get(store, node->hash);
    if (installed) {
        store_place_as(node, installed);
        node->toolchain =
            toolchain_with_programs(store->arena, node->toolchain, installed->toolchain);
    } else if (vetted_binary(caches, node->hash) && suits_host(caches, node)) {
        const struct node *cached = whole_node(caches, node->hash);
        node->install.state = NODE_CACHED;
        /* This host may lack a compiler, and then only the cache knows its programs. */
        if (cached) {
            node->toolchain =
                toolchain_with_programs(store->arena, node->toolchain, cached->toolchain);
            node->install.host_libraries = cached->install.host_libraries;
        }
    }
}

void caches_note_refusals(const struct caches *caches, struct diag *d)
{
    for (size_t i = 0; i < caches->refusals.n && i < MOST_SHOWN; i++)
        diag_note(d, "%s", caches->refusals.at[i]);
}

void caches_explain_miss(const struct caches *caches, const char *name, struct diag *d)
{
    binaries list = named(caches, name);
    for (size_t i = 0; i < list.n && i < MOST_SHOWN; i++) {
        const struct binary *b = list.at[i];
        const char *target = json_get(d->arena, b->entry, "target"), *why = b->unfit;
        if (!why && target && !host_runs_target(caches->host, target))
            why = target_problem(d->arena, target);
        diag_note(d, "a cache has %s/%.*s, but %s", name, SHORT_HASH, b->hash,
                  str_or(why, "it does not fit, or lacks something that it needs"));
    }
}
