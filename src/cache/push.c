#include "cache/push.h"

#include "cache/catalog.h"
#include "fetch/pack.h"
#include "graph/json.h"
#include "store/lock.h"
#include "store/manifest.h"
#include "store/record.h"
#include "util/fs.h"
#include "util/sha256.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* Removes what killed pushes have left. One that runs writes to its file all the time. */
static void sweep(const char *dir, struct arena *a)
{
    enum { HOUR = 3600 };
    strs paths = tree_glob(a, dir, ".*.tmp");
    struct stat st;
    EACH (path, paths)
        if (lstat(*path, &st) == 0 && st.st_mtime < time(NULL) - HOUR)
            unlink(*path);
}

bool push_open(const char *dir, const char *secret_path, struct pusher *out, struct diag *d)
{
    *out = (struct pusher){.dir = dir, .secret_path = secret_path};
    struct stat st;
    if (!ed25519_read(secret_path, true, &out->key, d) || !fs_make_dirs(dir, d))
        return false;
    /* Whoever may read or write the folder may do so with what we put in it. */
    if (stat(dir, &st) == 0)
        umask(~st.st_mode & 077);
    sweep(dir, d->arena);
    return lock_choose_method(dir, (struct lock_settings){0}, d);
}

static const char *catalog_path(const struct pusher *p, struct arena *a)
{
    return path_join(a, p->dir, catalog_file_name(a, &p->key));
}

/* Signing an index that someone has altered would vouch for whatever they put in. */
static bool read_entries(const struct pusher *p, json_t **entries, struct diag *d)
{
    const char *path = catalog_path(p, d->arena);
    *entries = fs_exists(path) ? NULL : json_object();
    if (*entries || catalog_read(path, &p->key, entries, d))
        return true;
    diag_fail(d, "cannot add to the cache %s: %s", p->dir, d->message);
    return diag_hint(d, "remove %s, and push everything again", path);
}

static const char *listed_file(struct arena *a, const json_t *entries, const char *hash,
                               const char *key)
{
    return json_get(a, json_object_get(json_object_get(entries, hash), "archive"), key);
}

static bool is_sound(const struct pusher *p, const json_t *entries, const char *hash,
                     struct arena *a)
{
    const char *file = listed_file(a, entries, hash, "file"), *digest;
    return file &&
           sha256_file(a, path_join(a, p->dir, file), &digest, &(struct diag){.arena = a}) &&
           str_eq(digest, listed_file(a, entries, hash, "sha256"));
}

static bool pack_install(const struct node *node, const char *path, struct diag *d)
{
    struct arena *a = d->arena;
    strs faults = {0};
    tree_entries all, packed = {0};
    if (!manifest_compare(a, node->here->prefix, &faults, d) ||
        !tree_list(a, node->here->prefix, &all, d))
        return false;
    /* What was added since, such as Python's caches, is left out. */
    struct map stray = {0};
    EACH (fault, faults) {
        if (!str_ends(*fault, MANIFEST_STRAY)) {
            diag_fail(d, "%s is no longer as it was built: %s", node_id(a, node), *fault);
            return diag_hint(d, "`hpcpkg verify` lists all that has changed");
        }
        map_add(a, &stray, str_ndup(a, *fault, strlen(*fault) - strlen(MANIFEST_STRAY)));
    }
    /* With its record, a prefix would count as installed as soon as it was unpacked. */
    const char *record = record_path(a, node->here->prefix);
    EACH (entry, all)
        if (!map_get(&stray, entry->path) &&
            !str_eq(path_join(a, node->here->prefix, entry->path), record))
            PUSH(a, packed, *entry);
    return pack_archive(node->here->prefix, packed, path, d);
}

static void add_entry(struct arena *a, json_t *entries, const struct node *node, json_t *archive)
{
    json_t *entry = node_to_json(a, node);
    json_object_del(entry, "requested");
    json_object_del(entry, "installed_at");
    json_object_del(entry, "recipe_changed");
    if (archive)
        json_object_set_new(entry, "archive", archive);
    json_object_set_new(entries, node->hash, entry);
    EACH (edge, node->deps)
        if (edge->node->here->state == NODE_EXTERNAL)
            add_entry(a, entries, edge->node, NULL);
}

/* The archive has its name before the index does, and the name holds its checksum, so a reader
 * never meets half of a push. */
static bool publish(const struct pusher *p, const struct node *node, const char *temp,
                    double *bytes, struct diag *d)
{
    struct arena *a = d->arena;
    struct lock lock = {.root = p->dir, .name = "index", .mode = LOCK_EXCLUSIVE};
    json_t *entries = NULL;
    const char *sha256;
    struct stat st;
    bool ok =
        sha256_file(a, temp, &sha256, d) && lock_take(&lock, d) && read_entries(p, &entries, d);
    if (ok && !is_sound(p, entries, node->hash, a)) {
        const char *file = str_fmt(a, "%s.%.16s.tar.zst", path_base(node->here->prefix), sha256);
        *bytes = stat(temp, &st) == 0 ? (double)st.st_size : 0;
        json_t *archive = json_pack("{s:s, s:s}", "file", file, "sha256", sha256);
        /* A build that asked for its real path has that compiled in. */
        const char *opt = path_dir(a, node->here->prefix), *real = path_real(a, opt);
        json_put(archive, "real_opt", str_eq(opt, real) ? NULL : real);
        add_entry(a, entries, node, archive);
        ok = (rename(temp, path_join(a, p->dir, file)) == 0 ||
              diag_errno(d, "cannot write to %s", p->dir)) &&
             catalog_write(catalog_path(p, a), p->secret_path, entries, d);
    }
    json_decref(entries);
    lock_release(&lock);
    return ok;
}

bool push_install(const struct pusher *p, const struct node *node, double *bytes, struct diag *d)
{
    struct arena *a = d->arena;
    const char *temp = fs_temp_name(a, path_join(a, p->dir, node->hash));
    struct record record;
    json_t *entries;
    *bytes = 0;
    if (!read_entries(p, &entries, d))
        return false;
    bool there = is_sound(p, entries, node->hash, a);
    json_decref(entries);
    /* The record has the path that is compiled in, even if the root is now known by another. */
    bool ok = there || (record_read(a, node->here->prefix, &record, d) &&
                        pack_install(node, temp, d) && publish(p, record.node, temp, bytes, d));
    unlink(temp);
    return ok;
}
