#include "store/store.h"

#include "graph/json.h"
#include "store/lock.h"
#include "store/paths.h"
#include "store/permissions.h"
#include "store/record.h"
#include "store/root.h"
#include "store/row.h"
#include "util/fs.h"

/* A node as it was read. One that is not whole can only be listed and removed. */
struct entry {
    const char *json; /* until it is parsed */
    const struct node *node;
    const char *text; /* if the node is only an outline */
    bool whole;
};

const char *store_prefix_for(const struct store *store, const struct node *node)
{
    return path_join(store->arena, store->opt,
                     prefix_name(store->arena, node->name, node->version.text, node->hash));
}

bool store_open(struct arena *a, const char *root, const char *os,
                const struct store_settings *settings, struct store *out, struct diag *d)
{
    const char *opt = root_opt(a, root, settings->padding, d);
    *out = (struct store){.arena = a,
                          .root = root,
                          .os = os,
                          .opt = opt,
                          .settings = settings,
                          .index = {.root = root, .opt = opt, .warnings = d}};
    return root_check(a, root, os, d);
}

struct store store_view(const struct store *store, struct arena *a)
{
    struct store view = *store;
    view.arena = a;
    view.nodes = (struct map){0};
    view.index.read = (struct index_reading){0};
    return view;
}

bool store_prepare(struct store *store, struct diag *d)
{
    store->prepared =
        store->prepared || (root_check_vacant(store->arena, store->root, d) &&
                            permissions_adopt(&store->settings->permissions, store->root, d) &&
                            root_create(store->arena, store->root, store->os, d) &&
                            root_create_opt(store->root, store->opt, d) &&
                            lock_choose_method(store->root, store->settings->locks, d));
    return store->prepared || permissions_explain(store->root, d);
}

void store_close(struct store *store)
{
    index_close(&store->index);
}

static const struct entry *entry_by_hash(struct store *store, const char *hash);

static const struct node *find_dependency(void *context, const char *hash)
{
    const struct entry *entry = entry_by_hash(context, hash);
    return entry ? entry->node : NULL;
}

static bool is_present(struct arena *a, const struct node *node)
{
    const char *path =
        node->external ? node->external : meta_path(a, node->here->prefix, META_RECORD);
    return fs_exists(path) || (!fs_is_absent(path) && fs_exists(path));
}

static bool read_outline(struct store *store, const char *hash, const char *row,
                         struct entry *entry)
{
    struct arena *a = store->arena;
    struct outline outline;
    if (!row_outline(a, row, &outline))
        return false;
    const struct node *node =
        node_new(a,
                 (struct node){.name = outline.name,
                               .version = version_make(a, outline.version),
                               .hash = str_dup(a, hash)},
                 (struct placement){.state = NODE_INSTALLED, .installed_at = outline.installed_at});
    node->here->prefix = store_prefix_for(store, node);
    bool whole = is_present(a, node);
    EACH (need, outline.needs)
        whole = whole && store_get(store, *need);
    *entry = (struct entry){.node = node, .text = outline.text, .whole = whole};
    return true;
}

static void parse_entry(struct store *store, const char *hash, struct entry *entry)
{
    const char *row = entry->json;
    entry->json = NULL;
    if (store->outlines && read_outline(store, hash, row, entry))
        return;
    json_t *value = json_loads(row, 0, NULL);
    const struct node *node;
    bool whole = node_from_json(store->arena, value, find_dependency, store, &node) == NODE_READ;
    json_decref(value);
    if (!node || !str_eq(node->hash, hash)) {
        index_reject(&store->index, hash);
        return;
    }
    node->here->prefix = node->external ? node->external : store_prefix_for(store, node);
    EACH (edge, node->deps)
        whole &= entry_by_hash(store, edge->node->hash)->whole;
    *entry = (struct entry){.node = node, .whole = whole && is_present(store->arena, node)};
}

static void add_entries(struct store *store, db_rows rows)
{
    EACH (row, rows) {
        if (map_get(&store->nodes, row->hash))
            continue;
        struct entry *entry = NEW(store->arena, struct entry);
        entry->json = row->json;
        map_put(store->arena, &store->nodes, str_dup(store->arena, row->hash), entry);
    }
}

static const struct entry *entry_by_hash(struct store *store, const char *hash)
{
    if (!map_get(&store->nodes, hash))
        add_entries(store, index_select(store->arena, &store->index, DB_BY_HASH, hash));
    struct entry *entry = map_get(&store->nodes, hash);
    if (entry && entry->json)
        parse_entry(store, hash, entry);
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
    struct arena scratch = {0};
    db_rows rows = index_select(&scratch, &store->index, query, key);
    nodes found = {0};
    add_entries(store, rows);
    EACH (row, rows) {
        const struct entry *entry = entry_by_hash(store, row->hash);
        if (entry->node && (entry->whole || broken) &&
            (externals || entry->node->here->state != NODE_EXTERNAL))
            PUSH(store->arena, found, entry->node);
    }
    arena_free(&scratch);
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

listing store_listing(const struct store *store)
{
    struct store view = store_view(store, store->arena);
    listing list = {0};
    view.outlines = true;
    nodes installs = store_installs(&view, NULL, false);
    EACH (node, installs) {
        const char *text = entry_by_hash(&view, (*node)->hash)->text;
        PUSH(store->arena, list, {(*node)->hash, text ? text : node_text(store->arena, *node)});
    }
    store_close(&view);
    return list;
}

void store_forget(struct store *store)
{
    store->nodes = (struct map){0};
    index_close(&store->index);
}

bool store_examine(struct store *store, struct diag *d)
{
    store_forget(store);
    return index_examine(&store->index, d);
}

bool store_index(struct store *store, struct index_change change, struct diag *d)
{
    store_forget(store);
    return index_write(&store->index, change, d);
}

bool store_vacate(struct store *store, const struct node *node, struct diag *d)
{
    struct arena *a = store->arena;
    enum standing standing = record_look(a, node->here->prefix, &(struct record){0}, d);
    if (standing == STANDING_INSTALLED)
        return diag_fail(d, "%s is installed", node->here->prefix);
    if (standing == STANDING_BARE)
        store_forget(store);
    if (standing != STANDING_VACANT &&
        (standing != STANDING_BARE || index_select(a, &store->index, DB_BY_HASH, node->hash).n))
        return false;
    diag_clear(d);
    return record_discard(a, node->here->prefix, d);
}
