#include "install/publish.h"

#include "modules/tree.h"
#include "store/lock.h"
#include "store/record.h"
#include "util/fs.h"

static bool take_lock(struct store *store, struct lock *lock, struct diag *d)
{
    *lock = (struct lock){.root = store->root, .name = "modules", .mode = LOCK_EXCLUSIVE};
    bool ok = lock_take(lock, d);
    store_forget(store);
    return ok;
}

/* An install keeps its module while a dependency is away, as on a file system not yet mounted. */
static nodes recorded(struct store *store, const char *name_or_null)
{
    nodes all = store_installs(store, name_or_null, true), kept = {0};
    EACH (node, all)
        if (store_get(store, (*node)->hash) ||
            fs_exists(record_path(store->arena, (*node)->prefix)))
            PUSH(store->arena, kept, *node);
    return kept;
}

static bool write_module(const struct store *store, const struct config *config,
                         const struct node *node, struct diag *d)
{
    struct arena scratch = {0};
    struct record record;
    /* The record stands in for a recipe that is gone, or that no longer fits the install. */
    bool ok = (node->recipe && usage_from_recipe(&scratch, node, &record.usage,
                                                 &(struct diag){.arena = &scratch})) ||
              record_read(&scratch, node->prefix, &record, d);
    if (ok) {
        struct module m = module_for(&scratch, node, &record.usage, config);
        ok = modules_write(&scratch, store->root, &m, d);
    }
    arena_free(&scratch);
    return ok;
}

/* A default must not lead to a module that an interrupted install never wrote. */
static bool settle(struct store *store, const struct config *config, const char *name,
                   struct diag *d)
{
    nodes installs = recorded(store, name);
    EACH (install, installs)
        if (!modules_has(store->arena, store->root, *install) &&
            !write_module(store, config, *install, d))
            return false;
    return modules_settle(store->arena, store->root, name, installs, d);
}

bool publish_install(struct store *store, const struct config *config, const struct node *node,
                     bool requested, struct diag *d)
{
    struct lock lock;
    bool ok = take_lock(store, &lock, d) && store_index(store, node->prefix, d);
    const struct node *indexed = ok ? store_get(store, node->hash) : NULL;
    if (indexed && requested && !indexed->requested)
        ok = store_mark_requested(store, node, d);
    ok = ok && write_module(store, config, node, d) && settle(store, config, node->name, d);
    lock_release(&lock);
    return ok;
}

bool publish_removal(struct store *store, const struct node *node, struct diag *d)
{
    struct lock lock;
    bool ok = take_lock(store, &lock, d);
    nodes all = recorded(store, node->name), others = {0};
    EACH (install, all)
        if (!str_eq((*install)->hash, node->hash))
            PUSH(store->arena, others, *install);
    ok = ok && modules_settle(store->arena, store->root, node->name, others, d) &&
         store_remove(store, node, d);
    lock_release(&lock);
    return ok;
}

bool publish_all(struct store *store, const struct config *config, struct repos *repos,
                 size_t *count, struct diag *d)
{
    struct arena *a = store->arena;
    struct lock lock;
    const char *dir = modules_dir(a, store->root);
    strs packages = {0};
    struct map by_package = {0};
    bool ok = take_lock(store, &lock, d) && (!fs_is_dir(dir) || fs_list(a, dir, &packages, d));
    nodes installs = recorded(store, NULL);
    EACH (package, packages)
        map_put(a, &by_package, *package, NEW(a, nodes));
    EACH (install, installs) {
        const char *name = (*install)->name;
        if (!map_get(&by_package, name)) {
            PUSH(a, packages, name);
            map_put(a, &by_package, name, NEW(a, nodes));
        }
        nodes *list = map_get(&by_package, name);
        PUSH(a, *list, *install);
        if (!repos_find(repos, name, &(*install)->recipe, &(struct diag){.arena = a}))
            (*install)->recipe = NULL;
        ok = ok && write_module(store, config, *install, d);
    }
    EACH (package, packages)
        ok = ok &&
             modules_settle(a, store->root, *package, *(nodes *)map_get(&by_package, *package), d);
    lock_release(&lock);
    *count = installs.n;
    return ok;
}
