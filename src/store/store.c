#include "store/store.h"

#include "store/lock.h"
#include "store/paths.h"
#include "store/permissions.h"
#include "store/query.h"
#include "store/record.h"
#include "store/root.h"
#include "util/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

const char *store_prefix_for(const struct store *store, const struct node *node)
{
    return path_join(store->arena, store->opt,
                     prefix_name(store->arena, node->name, node->version.text, node->hash));
}

void store_place_as(struct node *node, const struct node *install)
{
    node->install.state = NODE_INSTALLED;
    node->install.prefix = install->install.prefix;
    node->install.upstream = install->install.upstream;
    node->install.requested = install->install.requested;
    node->install.installed_at = install->install.installed_at;
    node->install.host_libraries = install->install.host_libraries;
    node->install.owed = install->install.owed;
    node->install.in_place = false;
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
                          .upstreams = upstreams_find(a, root, os, settings->upstreams, d),
                          .index = {.root = root, .opt = opt, .warnings = d},
                          .memory = NEW(a, struct store_memory)};
    out->memory->arena = out->memory->records.arena = a;
    out->index.records = &out->memory->records;
    out->memory->lists =
        (struct root_lists){.arena = a, .folder = root_path(a, root, ROOT_ROOT_LISTS)};
    return root_check(a, root, os, d);
}

struct store store_reopen(const struct store *store, struct arena *a)
{
    struct store copy = *store;
    copy.arena = a;
    copy.read = NULL;
    copy.profiles = NULL;
    copy.index.read = (struct index_reading){0};
    return copy;
}

bool store_is_writable(const struct store *store)
{
    return faccessat(AT_FDCWD, store->root, W_OK, AT_EACCESS) == 0 || errno == ENOENT;
}

bool store_prepare(struct store *store, struct diag *d)
{
    if (store->prepared)
        return true;
    store->prepared = root_check_vacant(store->arena, store->root, d) &&
                      permissions_adopt(&store->settings->permissions, store->root, d) &&
                      root_create(store->arena, store->root, store->os, d) &&
                      root_create_opt(store->root, store->opt, d) &&
                      lock_choose_method(store->root, store->settings->locks, d) &&
                      upstreams_note(store->arena, store->root, store->settings->upstreams, d);
    return store->prepared || permissions_explain(store->root, d);
}

void store_close(struct store *store)
{
    store_forget(store);
}

struct store store_outlines(const struct store *store)
{
    struct store copy = store_reopen(store, store->arena);
    copy.outlines = true;
    return copy;
}

void store_forget(struct store *store)
{
    store->profiles = NULL;
    query_close(store);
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

/* Whether one of the prefixes that are gone has a copy elsewhere among the node's dependencies. */
static bool has_copy_elsewhere(struct arena *a, const struct node *node, strs lost)
{
    nodes needs = graph_from_root(a, node).all;
    EACH (need, needs)
        EACH (prefix, lost)
            if (str_eq(prefix_hash(*prefix), (*need)->hash) &&
                !str_eq(*prefix, (*need)->install.prefix))
                return true;
    return false;
}

static bool vacate_install(struct store *store, const struct node *node,
                           const struct node *recorded, struct diag *d)
{
    struct arena *a = store->arena;
    const char *prefix = node->install.prefix;
    strs lost = record_lost(a, prefix, recorded);
    if (!lost.n)
        return diag_fail(d, "%s is installed", prefix);
    if (!has_copy_elsewhere(a, node, lost))
        return diag_fail(d, "%s needs %s, which has just been removed; run this command again",
                         prefix, lost.at[0]);
    return store_may_mend(store, node, d) && record_discard(a, prefix, d);
}

bool store_may_mend(struct store *store, const struct node *node, struct diag *d)
{
    struct arena *a = store->arena;
    struct record record;
    if (!store->upstreams.away.n ||
        !record_read(a, node->install.prefix, &record, &(struct diag){.arena = a}))
        return true;
    strs borrowed = record_borrowed(a, record.node),
         lost = record_lost(a, node->install.prefix, record.node);
    EACH (prefix, lost)
        if (strs_has(borrowed, *prefix)) {
            diag_fail(d, "%s needs %s, and is not built again while the upstream %s is away",
                      node_id(a, node), *prefix, store->upstreams.away.at[0]);
            return diag_hint(d, "mount it; or if it is gone for good, take it out of `upstreams`");
        }
    return true;
}

bool store_vacate(struct store *store, const struct node *node, struct diag *d)
{
    struct arena *a = store->arena;
    struct record record;
    enum prefix_state state = record_look(a, NULL, node->install.prefix, &record, d);
    if (state == PREFIX_INSTALLED)
        return vacate_install(store, node, record.node, d);
    if (state == PREFIX_NO_RECORD) {
        /* With a row in the index, it was an install and has lost its record. */
        store_forget(store);
        if (index_select(a, &store->index, DB_BY_HASH, node->hash).n)
            return false;
    } else if (state != PREFIX_VACANT) {
        return false;
    }
    diag_clear(d);
    return record_discard(a, node->install.prefix, d);
}
