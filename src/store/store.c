#include "store/store.h"

#include "graph/json.h"
#include "store/lock.h"
#include "store/permissions.h"
#include "store/record.h"
#include "store/root.h"
#include "util/fs.h"
#include "util/tree.h"

#include <errno.h>
#include <unistd.h>

/* A node as it was read. One that is not whole can only be listed and removed. */
struct entry {
    const struct node *node;
    bool whole;
};

const char *store_prefix_for(const struct store *store, const struct node *node)
{
    return str_fmt(store->arena, "%s/%s-%s-%s", store->opt, node->name, node->version.text,
                   node->hash);
}

bool store_names_prefix(const char *path)
{
    enum { HASH_LENGTH = 32 };
    const char *dash = strrchr(path, '-');
    return dash && strlen(dash + 1) == HASH_LENGTH &&
           strspn(dash + 1, "abcdefghijklmnopqrstuvwxyz234567") == HASH_LENGTH;
}

bool store_open(struct arena *a, const char *root, const char *os,
                const struct store_settings *settings, struct store *out, struct diag *d)
{
    *out = (struct store){
        .arena = a, .root = root, .os = os, .settings = settings, .index = {.root = root}};
    out->opt = root_opt(a, root, settings->padding, d);
    return root_check(a, root, os, d);
}

bool store_prepare(struct store *store, struct diag *d)
{
    store->prepared =
        store->prepared || (permissions_adopt(&store->settings->permissions, store->root, d) &&
                            root_create(store->arena, store->root, store->os, d) &&
                            root_create_opt(store->root, store->opt, d) &&
                            lock_choose_method(store->root, store->settings->locks, d));
    return store->prepared;
}

bool store_make_writable(struct store *store, struct diag *d)
{
    store_forget(store);
    return store_prepare(store, d) && index_write(&store->index, NULL, (nodes){0}, d);
}

void store_close(struct store *store)
{
    index_close(&store->index);
}

static db_rows select_rows(struct store *store, enum db_query query, const char *key)
{
    return index_select(store->arena, &store->index, query, key);
}

static const struct entry *entry_for(struct store *store, struct db_row row);

static const struct entry *entry_by_hash(struct store *store, const char *hash)
{
    const struct entry *entry = map_get(&store->nodes, hash);
    db_rows rows = entry ? (db_rows){0} : select_rows(store, DB_BY_HASH, hash);
    return rows.n ? entry_for(store, rows.at[0]) : entry;
}

static const struct node *find_dependency(void *context, const char *hash)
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
    const struct node *node;
    entry->whole = node_from_json(store->arena, value, find_dependency, store, &node) == NODE_READ;
    json_decref(value);
    if (!node)
        return entry;
    bool external = node->here->state == NODE_EXTERNAL;
    node->here->prefix = external ? node->here->prefix : store_prefix_for(store, node);
    entry->whole &=
        fs_exists(external ? node->here->prefix : record_path(store->arena, node->here->prefix));
    EACH (edge, node->deps)
        entry->whole &= entry_by_hash(store, edge->node->hash)->whole;
    entry->node = node;
    return entry;
}

static int compare_nodes(const void *x, const void *y)
{
    const struct node *p = *(const struct node *const *)x, *q = *(const struct node *const *)y;
    int order = strcmp(p->name, q->name);
    order = order ? order : version_compare(p->version, q->version);
    if (!order && p->here->installed_at != q->here->installed_at)
        return p->here->installed_at < q->here->installed_at ? -1 : 1;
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
            (externals || entry->node->here->state != NODE_EXTERNAL))
            PUSH(store->arena, found, entry->node);
    }
    SORT(found, compare_nodes);
    return found;
}

const struct node *store_get(struct store *store, const char *hash)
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
    index_close(&store->index);
}

bool store_index(struct store *store, const char *prefix, struct diag *d)
{
    struct record record;
    store_forget(store);
    return record_read(store->arena, prefix, &record, d) &&
           index_write(&store->index, record.node, (nodes){0}, d);
}

bool store_mark_requested(struct store *store, const struct node *node, struct diag *d)
{
    return record_set_requested(store->arena, node->here->prefix, d) &&
           store_index(store, node->here->prefix, d);
}

bool store_remove(struct store *store, const struct node *node, struct diag *d)
{
    const char *record = record_path(store->arena, node->here->prefix);
    if (unlink(record) != 0 && errno != ENOENT)
        return diag_errno(d, "cannot remove %s", record);
    store_forget(store);
    return tree_discard(node->here->prefix, d);
}

bool store_unindex(struct store *store, nodes removed, struct diag *d)
{
    store_forget(store);
    return index_write(&store->index, NULL, removed, d);
}
