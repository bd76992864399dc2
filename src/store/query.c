#include "store/query.h"

#include "graph/json.h"
#include "graph/match.h"
#include "store/index_db.h"
#include "store/manifest.h"
#include "store/paths.h"
#include "store/profiles.h"
#include "store/record.h"
#include "util/fs.h"

/* One root: the store's own, or an upstream. */
struct root_index {
    struct store_index *index;
    const char *upstream;
    struct map entries; /* by hash, as they are read */
};

struct store_reading {
    VEC(struct root_index) roots; /* the nearest first */
};

/* A node as it was read. One that is not whole can only be listed and removed. */
struct entry {
    const struct root_index *root;
    const struct db_row *row; /* until it is read */
    struct node *node;
    const char *text; /* if the node is only an outline */
    double size;
    bool present, whole;
};

static struct store_reading *reading(struct store *store)
{
    struct arena *a = store->arena;
    if (store->read)
        return store->read;
    store->read = NEW(a, struct store_reading);
    PUSH(a, store->read->roots, {.index = &store->index});
    EACH (upstream, store->upstreams.found) {
        struct store_index *index = NEW(a, struct store_index);
        *index = (struct store_index){.root = upstream->root,
                                      .opt = upstream->opt,
                                      .warnings = store->index.warnings,
                                      .records = store->index.records};
        PUSH(a, store->read->roots, {.index = index, .upstream = upstream->root});
    }
    return store->read;
}

void query_close(struct store *store)
{
    for (size_t i = 1; store->read && i < store->read->roots.n; i++)
        index_close(store->read->roots.at[i].index);
    store->read = NULL;
}

static const struct entry *entry_by_hash(struct store *store, const char *hash);

static const struct node *find_dependency(void *context, const char *hash)
{
    const struct entry *entry = entry_by_hash(context, hash);
    return entry ? entry->node : NULL;
}

/* fs_is_absent makes an NFS client look again, after which the file may show. */
static bool is_there(const char *path)
{
    return fs_exists(path) || (!fs_is_absent(path) && fs_exists(path));
}

static bool has_record(struct arena *a, const char *prefix)
{
    return is_there(meta_path(a, prefix, META_RECORD));
}

static const char *prefix_in(struct arena *a, const struct root_index *root,
                             const struct node *node)
{
    return path_join(a, root->index->opt,
                     prefix_name(a, node->name, node->version.text, node->hash));
}

static void place(struct store *store, struct entry *entry, struct node *node)
{
    struct install *install = &node->install;
    entry->node = node;
    install->prefix = node->external ? node->external : prefix_in(store->arena, entry->root, node);
    entry->present =
        node->external ? is_there(node->external) : has_record(store->arena, install->prefix);
    install->upstream = node->external ? NULL : entry->root->upstream;
    if (!node->external && !store->as_recorded)
        install->requested = profiles_ask_for(store_profiles(store), node->hash);
}

/* Whether the entry's dependency `hash` is whole, and where the entry's binaries look for it: a
 * copy in another root is of no use to them. */
static bool has_need(struct store *store, const struct entry *entry, const char *hash,
                     strs borrowed)
{
    const struct entry *need = entry_by_hash(store, hash);
    if (!need || !need->whole)
        return false;
    if (need->root == entry->root || need->node->external)
        return true;
    EACH (prefix, borrowed)
        if (str_eq(prefix_hash(*prefix), hash))
            return true;
    return has_record(store->arena, prefix_in(store->arena, entry->root, need->node));
}

static bool read_outline(struct store *store, const char *hash, struct db_row row,
                         struct entry *entry)
{
    struct arena *a = store->arena;
    struct outline outline;
    if (!row_outline(a, row, &outline))
        return false;
    struct node node = {.name = str_dup(a, outline.name),
                        .version = version_make(a, str_dup(a, outline.version)),
                        .hash = str_dup(a, hash),
                        .install = {.state = NODE_INSTALLED, .installed_at = outline.installed_at}};
    place(store, entry, node_copy(a, &node));
    bool whole = entry->present;
    EACH (need, outline.needs)
        whole = whole && has_need(store, entry, *need, (strs){0});
    entry->text = str_dup(a, outline.text);
    entry->size = outline.size;
    entry->whole = whole;
    return true;
}

/* An upstream that is away has been warned of, and would otherwise give a line for each install. */
static void warn_of_loss(struct store *store, const struct node *node)
{
    struct diag *d = store->index.warnings;
    if (!d || store->upstreams.away.n || map_get(&store->memory->told, node->hash))
        return;
    strs lines = store_lost(store, node);
    map_add(d->arena, &store->memory->told, str_dup(d->arena, node->hash));
    if (lines.n)
        diag_warn(d, "%s is broken, as %s; upgrade it or, if that finds nothing, install it again",
                  node_id(d->arena, node), strs_phrase(d->arena, lines, "and", 3));
}

static void read_row(struct store *store, const char *hash, const char *row, struct entry *entry)
{
    struct arena *a = store->arena;
    json_t *value = json_loads(row, 0, NULL);
    struct node *node;
    bool whole = node_from_json(a, value, find_dependency, store, &node) == NODE_READ;
    strs borrowed = row_borrowed(a, value);
    entry->size = row_size(value);
    json_decref(value);
    if (!node || !str_eq(node->hash, hash)) {
        index_reject(entry->root->index, hash);
        return;
    }
    EACH (edge, node->deps)
        whole &= has_need(store, entry, edge->node->hash, borrowed);
    bool has_borrowed = true;
    EACH (prefix, borrowed)
        has_borrowed = has_borrowed && has_record(a, *prefix);
    place(store, entry, node);
    entry->whole = whole && has_borrowed && entry->present;
    if (!has_borrowed && entry->present && !node->install.upstream)
        warn_of_loss(store, node);
}

static void add_entries(struct store *store, struct root_index *root, db_rows rows)
{
    EACH (row, rows) {
        if (map_get(&root->entries, row->hash))
            continue;
        struct entry *entry = NEW(store->arena, struct entry);
        *entry = (struct entry){.root = root, .row = row};
        map_put(store->arena, &root->entries, str_dup(store->arena, row->hash), entry);
    }
}

static const struct entry *entry_in(struct store *store, struct root_index *root, const char *hash)
{
    if (!map_get(&root->entries, hash))
        add_entries(store, root, index_select(store->arena, root->index, DB_BY_HASH, hash));
    struct entry *entry = map_get(&root->entries, hash);
    const struct db_row *row = entry ? entry->row : NULL;
    if (!row)
        return entry;
    entry->row = NULL;
    if (!store->outlines || !read_outline(store, hash, *row, entry))
        read_row(store, hash, row->json, entry);
    if (entry->node)
        entry->node->install.is_broken = !entry->whole;
    return entry;
}

static const struct entry *entry_by_hash(struct store *store, const char *hash)
{
    const struct entry *first = NULL;
    struct store_reading *r = reading(store);
    EACH (root, r->roots) {
        const struct entry *entry = entry_in(store, root, hash);
        if (entry && entry->present)
            return entry;
        first = first ? first : entry;
    }
    return first;
}

int store_compare(const struct node *p, const struct node *q)
{
    int order = strcmp(p->name, q->name);
    order = order ? order : version_compare(p->version, q->version);
    if (!order && p->install.installed_at != q->install.installed_at)
        return p->install.installed_at < q->install.installed_at ? -1 : 1;
    return order ? order : strcmp(p->hash, q->hash);
}

static int compare_nodes(const void *x, const void *y)
{
    return store_compare(*(const struct node *const *)x, *(const struct node *const *)y);
}

void store_sort(nodes installs)
{
    SORT(installs, compare_nodes);
}

enum { WITH_BROKEN = 1, WITH_EXTERNALS = 2, WITH_UPSTREAMS = 4 };

static bool is_selected(struct store *store, const struct entry *entry, unsigned with)
{
    if (!entry->node || (entry->node->external && !(with & WITH_EXTERNALS)))
        return false;
    if (entry->root->upstream)
        return entry->whole && entry_by_hash(store, entry->node->hash) == entry;
    return entry->whole || (with & WITH_BROKEN);
}

static const struct node *find_nothing(void *context, const char *hash)
{
    (void)context;
    (void)hash;
    return NULL;
}

/* Judges by the row alone, since reading a node takes all that is below it. */
static bool may_fit(struct arena *a, const struct db_row *row, const struct term *term)
{
    struct term own = *term;
    struct node *node;
    json_t *value = json_loads(row->json, 0, NULL);
    own.compiler_hash = NULL; /* only an edge tells */
    node_from_json(a, value, find_nothing, NULL, &node);
    json_decref(value);
    return !node || node_satisfies(a, node, &(struct spec){.terms = {.at = &own, .n = 1}});
}

/* `term` may be NULL. */
static nodes select_fitting(struct store *store, enum db_query query, const char *key,
                            const struct term *term, unsigned with)
{
    struct store_reading *r = reading(store);
    nodes found = {0};
    EACH (root, r->roots) {
        if (root->upstream && !(with & WITH_UPSTREAMS))
            break;
        struct arena scratch = {0};
        db_rows all = index_select(&scratch, root->index, query, key), rows = {0};
        EACH (row, all)
            if (!term || may_fit(&scratch, row, term))
                PUSH(&scratch, rows, *row);
        add_entries(store, root, rows);
        EACH (row, rows) {
            const struct entry *entry = entry_in(store, root, row->hash);
            if (is_selected(store, entry, with))
                PUSH(store->arena, found, entry->node);
        }
        arena_free(&scratch);
    }
    store_sort(found);
    return found;
}

static nodes select_nodes(struct store *store, enum db_query query, const char *key, unsigned with)
{
    return select_fitting(store, query, key, NULL, with);
}

const struct node *store_get(struct store *store, const char *hash)
{
    const struct entry *entry = entry_by_hash(store, hash);
    return entry && entry->whole ? entry->node : NULL;
}

const struct node *store_present(struct store *store, const char *hash)
{
    const struct entry *entry = entry_by_hash(store, hash);
    return entry && entry->present ? entry->node : NULL;
}

nodes store_by_name(struct store *store, const char *name)
{
    return select_nodes(store, DB_BY_NAME, name, WITH_EXTERNALS | WITH_UPSTREAMS);
}

nodes store_by_hash_prefix(struct store *store, const char *prefix)
{
    return select_nodes(store, DB_BY_HASH_PREFIX, prefix, WITH_EXTERNALS | WITH_UPSTREAMS);
}

nodes store_installs(struct store *store, const char *name_or_null, bool broken)
{
    return select_nodes(store, name_or_null ? DB_BY_NAME : DB_ALL, name_or_null,
                        broken ? WITH_BROKEN : 0);
}

nodes store_usable(struct store *store, const char *name_or_null, bool broken)
{
    return select_nodes(store, name_or_null ? DB_BY_NAME : DB_ALL, name_or_null,
                        (broken ? WITH_BROKEN : 0) | WITH_UPSTREAMS);
}

nodes store_candidates(struct store *store, const struct term *term, bool own_only)
{
    unsigned with = own_only ? WITH_BROKEN : WITH_UPSTREAMS;
    if (!term || !(term->name || term->hash))
        return select_nodes(store, DB_ALL, NULL, with);
    if (!term->name)
        return select_nodes(store, DB_BY_HASH_PREFIX, term->hash, with);
    nodes named = select_fitting(store, DB_BY_NAME, term->name, term, with);
    return named.n ? named : select_fitting(store, DB_PROVIDERS, NULL, term, with);
}

strs store_names(struct store *store)
{
    struct store_reading *r = reading(store);
    strs names = {0};
    EACH (root, r->roots) {
        db_rows rows = index_select(store->arena, root->index, DB_ONE_PER_NAME, NULL);
        EACH (row, rows)
            PUSH(store->arena, names, row->columns[DB_NAME]);
    }
    return names;
}

const struct map *store_at_or_above(struct store *store, nodes installs)
{
    struct arena *a = store->arena;
    struct store_reading *r = reading(store);
    struct map *found = NEW(a, struct map);
    strs queue = STRS(a, DB_ANYTHING);
    EACH (node, installs)
        PUSH(a, queue, (*node)->hash);
    for (size_t i = 0; i < queue.n; i++)
        if (map_add(a, found, queue.at[i]))
            EACH (root, r->roots)
                if (!index_users(a, root->index, queue.at[i], &queue))
                    return NULL;
    return found;
}

nodes store_borrowed(struct store *store)
{
    struct arena *a = store->arena;
    nodes borrowed = {0};
    if (!store->upstreams.found.n)
        return borrowed;
    nodes roots = store_installs(store, NULL, true);
    EACH (profile, store_profiles(store)->all) {
        strs hashes = profile_everything(a, *profile);
        EACH (hash, hashes)
            if ((*profile)->owner.kind != OWNER_VIEW && store_get(store, *hash))
                PUSH(a, roots, store_get(store, *hash));
    }
    nodes all = graph_from_roots(a, roots).all;
    EACH (node, all)
        if ((*node)->install.upstream && !(*node)->install.is_broken)
            PUSH(a, borrowed, *node);
    store_sort(borrowed);
    return borrowed;
}

strs store_lost(struct store *store, const struct node *install)
{
    struct arena *a = store->arena;
    struct record record;
    strs lines = {0};
    if (!record_read(a, install->install.prefix, &record, &(struct diag){.arena = a}))
        return lines;
    strs lost = record_lost(a, install->install.prefix, record.node);
    nodes needs = graph_from_root(a, record.node).all;
    EACH (prefix, lost)
        EACH (need, needs)
            if (str_eq(prefix_hash(*prefix), (*need)->hash))
                PUSH(a, lines,
                     str_fmt(a, "%s is gone from %s", node_id(a, *need), path_dir(a, *prefix)));
    return lines;
}

double store_size(struct store *store, const struct node *install)
{
    const struct entry *entry = entry_by_hash(store, install->hash);
    return entry && entry->size >= 0 ? entry->size : manifest_size(install->install.prefix);
}

const char *store_text(struct store *store, const struct node *install)
{
    const struct entry *entry = entry_by_hash(store, install->hash);
    return entry && entry->text ? entry->text : node_text(store->arena, install);
}
