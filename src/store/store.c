#include "store/store.h"

#include "graph/json.h"
#include "store/db.h"
#include "store/lock.h"
#include "store/record.h"
#include "store/root.h"
#include "util/fs.h"
#include "util/tree.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* A node as it was read. One that is not whole can only be listed and removed. */
struct entry {
    struct node *node;
    bool whole;
};

const char *store_path(const struct store *store, const char *relative)
{
    return path_join(store->arena, store->root, relative);
}

const char *store_prefix_for(const struct store *store, const struct node *node)
{
    return str_fmt(store->arena, "%s/opt/%s-%s-%s", store->root, node->name, node->version.text,
                   node->hash);
}

bool store_names_prefix(const char *path)
{
    enum { HASH_LENGTH = 32 };
    const char *dash = strrchr(path, '-');
    return dash && strlen(dash + 1) == HASH_LENGTH &&
           strspn(dash + 1, "abcdefghijklmnopqrstuvwxyz234567") == HASH_LENGTH;
}

static bool put_node(struct arena *a, struct db *db, const struct node *node, struct diag *d)
{
    strs needs = {0};
    EACH (edge, node->deps) {
        PUSH(a, needs, edge->node->hash);
        if (edge->node->state == NODE_EXTERNAL && !put_node(a, db, edge->node, d))
            return false;
    }
    struct db_row row = {node->hash, json_compact(a, node_to_json(a, node))};
    return db_put(db, row, node->name, node->state == NODE_EXTERNAL, needs, d);
}

static bool put_records(struct db *db, strs prefixes, struct diag *d)
{
    bool ok = db_begin(db, d);
    for (size_t i = 0; ok && i < prefixes.n; i++) {
        struct arena scratch = {0};
        struct record record;
        if (record_read(&scratch, prefixes.at[i], &record, &(struct diag){.arena = &scratch}))
            ok = put_node(&scratch, db, record.node, d);
        arena_free(&scratch);
    }
    return db_end(db, ok, d);
}

/* The prefixes with a record that the index lacks, as after a kill between writing the two. */
static bool find_unindexed(const struct store *store, struct db *db, strs *out, struct diag *d)
{
    struct arena *a = store->arena;
    const char *opt = store_path(store, "opt");
    struct map known = {0};
    strs names = {0};
    db_rows rows;
    if (!db_select(a, db, DB_HASHES, NULL, &rows, d) ||
        (fs_is_dir(opt) && !fs_list(a, opt, &names, d)))
        return false;
    EACH (row, rows)
        map_add(a, &known, row->hash);
    EACH (name, names) {
        const char *dash = strrchr(*name, '-');
        if (dash && !map_get(&known, dash + 1) &&
            fs_exists(record_path(a, path_join(a, opt, *name))))
            PUSH(a, *out, path_join(a, opt, *name));
    }
    return true;
}

static bool catch_up(const struct store *store, struct db *db, struct diag *d)
{
    strs prefixes = {0};
    return find_unindexed(store, db, &prefixes, d) && (!prefixes.n || put_records(db, prefixes, d));
}

/* Readers can do without the index: it may be lost, damaged, behind, or left mid-write. */
static bool index_in_memory(struct store *store, struct diag *d)
{
    db_close(store->db);
    diag_clear(d);
    return db_open(NULL, DB_WRITE, &store->db, d) && catch_up(store, store->db, d);
}

bool store_open(struct arena *a, const char *root, const char *os, struct store *out,
                struct diag *d)
{
    *out = (struct store){.arena = a, .root = root, .os = os};
    if (!root_check(a, root, os, d))
        return false;
    if (!fs_is_dir(store_path(out, "opt")))
        return true;
    strs unindexed = {0};
    return (db_open(store_path(out, "index.db"), DB_READ, &out->db, d) &&
            find_unindexed(out, out->db, &unindexed, d) && !unindexed.n) ||
           index_in_memory(out, d);
}

/* The new index is whole before it has the name, so no reader sees it half filled. */
static bool rebuild_index(struct store *store, const char *path, struct diag *d)
{
    const char *temp = fs_temp_name(store->arena, path);
    struct db *db = NULL;
    unlink(temp);
    bool ok = db_open(temp, DB_WRITE, &db, d) && catch_up(store, db, d);
    db_close(db);
    unlink(str_fmt(store->arena, "%s-journal", path));
    ok = ok && (rename(temp, path) == 0 || diag_errno(d, "cannot write %s", path));
    unlink(temp);
    return ok;
}

static bool open_for_writing(struct store *store, struct diag *d)
{
    const char *path = store_path(store, "index.db");
    struct stat st;
    db_close(store->db);
    store->db = NULL;
    if (!store->index_damaged && stat(path, &st) == 0 && st.st_size > 0) {
        if (db_open(path, DB_WRITE, &store->db, d) && catch_up(store, store->db, d))
            return true;
        if (!db_is_damaged(store->db))
            return false;
        db_close(store->db);
        store->db = NULL;
        diag_clear(d);
    }
    store->index_damaged = false;
    return rebuild_index(store, path, d) && db_open(path, DB_WRITE, &store->db, d);
}

bool store_make_writable(struct store *store, struct diag *d)
{
    struct lock lock = {.root = store->root, .name = "index", .mode = LOCK_EXCLUSIVE};
    bool ok = root_create(store->arena, store->root, store->os, d) && lock_take(&lock, d) &&
              open_for_writing(store, d);
    lock_release(&lock);
    return ok;
}

void store_close(struct store *store)
{
    db_close(store->db);
    store->db = NULL;
}

static db_rows select_rows(struct store *store, enum db_query query, const char *key)
{
    struct diag d = {.arena = store->arena};
    db_rows rows = {0};
    if (store->db && !db_select(store->arena, store->db, query, key, &rows, &d)) {
        store->index_damaged = db_is_damaged(store->db);
        if (index_in_memory(store, &d))
            db_select(store->arena, store->db, query, key, &rows, &d);
    }
    return rows;
}

static const struct entry *entry_for(struct store *store, struct db_row row);

static const struct entry *entry_by_hash(struct store *store, const char *hash)
{
    const struct entry *entry = map_get(&store->nodes, hash);
    db_rows rows = entry ? (db_rows){0} : select_rows(store, DB_BY_HASH, hash);
    return rows.n ? entry_for(store, rows.at[0]) : entry;
}

static struct node *find_dependency(void *context, const char *hash)
{
    const struct entry *entry = entry_by_hash(context, hash);
    return entry ? entry->node : NULL;
}

static const struct entry *entry_for(struct store *store, struct db_row row)
{
    struct entry *entry = map_get(&store->nodes, row.hash);
    if (entry)
        return entry;
    entry = NEW(store->arena, struct entry);
    map_put(store->arena, &store->nodes, row.hash, entry);
    json_t *value = json_loads(row.json, 0, NULL);
    struct node *node = node_from_json(store->arena, value, find_dependency, store);
    entry->whole = node;
    if (!node) { /* a dependency is gone */
        json_object_del(value, "deps");
        node = node_from_json(store->arena, value, find_dependency, store);
    }
    json_decref(value);
    if (!node)
        return entry;
    bool external = node->state == NODE_EXTERNAL;
    node->prefix = external ? node->prefix : store_prefix_for(store, node);
    entry->whole &= fs_exists(external ? node->prefix : record_path(store->arena, node->prefix));
    EACH (edge, node->deps)
        entry->whole &= entry_by_hash(store, edge->node->hash)->whole;
    entry->node = node;
    return entry;
}

static int compare_nodes(const void *x, const void *y)
{
    const struct node *p = *(struct node *const *)x, *q = *(struct node *const *)y;
    int order = strcmp(p->name, q->name);
    order = order ? order : version_compare(p->version, q->version);
    if (!order && p->installed_at != q->installed_at)
        return p->installed_at < q->installed_at ? -1 : 1;
    return order ? order : strcmp(p->hash, q->hash);
}

static nodes select_nodes(struct store *store, enum db_query query, const char *key, bool broken,
                          bool externals)
{
    db_rows rows = select_rows(store, query, key);
    nodes found = {0};
    EACH (row, rows) {
        const struct entry *entry = entry_for(store, *row);
        if (entry->node && (entry->whole || broken) &&
            (externals || entry->node->state != NODE_EXTERNAL))
            PUSH(store->arena, found, entry->node);
    }
    SORT(found, compare_nodes);
    return found;
}

struct node *store_get(struct store *store, const char *hash)
{
    const struct entry *entry = entry_by_hash(store, hash);
    return entry && entry->whole ? entry->node : NULL;
}

nodes store_by_name(struct store *store, const char *name)
{
    return select_nodes(store, DB_BY_NAME, name, false, true);
}

nodes store_by_hash_prefix(struct store *store, const char *prefix)
{
    return select_nodes(store, DB_BY_HASH_PREFIX, prefix, false, true);
}

nodes store_installs(struct store *store, const char *name_or_null, bool broken)
{
    return select_nodes(store, name_or_null ? DB_BY_NAME : DB_ALL, name_or_null, broken, false);
}

nodes store_dependents(struct store *store, const struct node *node)
{
    return select_nodes(store, DB_DEPENDENTS, node->hash, true, false);
}

void store_forget(struct store *store)
{
    store->nodes = (struct map){0};
}

/* Puts `node` in the index, or with `remove` takes it out. A damaged index is made anew. */
static bool change_index(struct store *store, const struct node *node, bool remove, struct diag *d)
{
    store_forget(store);
    if (!store->index_damaged) {
        bool ok =
            db_begin(store->db, d) && db_end(store->db,
                                             remove ? db_delete(store->db, node->hash, d)
                                                    : put_node(store->arena, store->db, node, d),
                                             d);
        if (ok || !db_is_damaged(store->db))
            return ok;
    }
    diag_clear(d);
    store->index_damaged = true;
    return store_make_writable(store, d);
}

bool store_index(struct store *store, const char *prefix, struct diag *d)
{
    struct record record;
    return record_read(store->arena, prefix, &record, d) &&
           change_index(store, record.node, false, d);
}

bool store_mark_requested(struct store *store, const struct node *node, struct diag *d)
{
    return record_set_requested(store->arena, node->prefix, d) &&
           store_index(store, node->prefix, d);
}

bool store_remove(struct store *store, const struct node *node, struct diag *d)
{
    const char *record = record_path(store->arena, node->prefix);
    if (unlink(record) != 0 && errno != ENOENT)
        return diag_errno(d, "cannot remove %s", record);
    return tree_remove(node->prefix, d) && change_index(store, node, true, d);
}
