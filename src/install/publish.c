#include "install/publish.h"

#include "graph/match.h"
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
static nodes recorded(struct store *store, const char *name_or_null, const char *except_hash)
{
    nodes all = store_installs(store, name_or_null, true), kept = {0};
    EACH (node, all)
        if (!str_eq((*node)->hash, except_hash) &&
            (store_get(store, (*node)->hash) ||
             fs_exists(record_path(store->arena, (*node)->here->prefix))))
            PUSH(store->arena, kept, *node);
    return kept;
}

/* Modules follow the recipes as they are now. Without one, an install's record stands in. */
static void find_recipes(struct store *store, struct repos *repos, nodes installs)
{
    struct map found = {0};
    struct graph graph = graph_from_roots(store->arena, installs);
    EACH (node, graph.all) {
        const struct node *namesake = map_get(&found, (*node)->name);
        (*node)->here->recipe =
            namesake ? namesake->here->recipe : repos_find_or_null(repos, (*node)->name);
        map_put(store->arena, &found, (*node)->name, *node);
    }
}

static bool same_settings(struct arena *a, const struct module_settings *x,
                          const struct module_settings *y)
{
    return str_eq(json_compact(a, module_settings_to_json(a, x)),
                  json_compact(a, module_settings_to_json(a, y)));
}

/* Whether a package's modules can be updated without a look at all the others. The host's
 * compilers and MPIs have modules in the core for as long as anything is in their levels. */
static bool stands_alone(struct layout *layout, const struct node *node)
{
    const struct module_entry *entry = layout_entry(layout, node);
    for (const struct module_entry *above = entry->parent; above; above = above->parent)
        if (!modules_has_entry(layout, above))
            return false;
    const char *core = level_dir(layout->arena, layout->root, TCL_MODULES.name, CORE_LEVEL);
    return !layout->settings->hierarchical ||
           (!entry->level_below && !fs_exists(path_join(layout->arena, core, node->name)));
}

static bool publish_one(struct store *store, const struct config *config, struct repos *repos,
                        const struct node *node, struct diag *d)
{
    struct arena *a = store->arena;
    struct module_settings kept;
    bool known = modules_read_settings(a, store->root, &kept);
    /* Modules name each other, so all of them have to follow the same settings. */
    bool changed = !known || (config->modules.given && !same_settings(a, &kept, &config->modules));
    struct layout layout = {.arena = a,
                            .root = store->root,
                            .settings = changed ? &config->modules : &kept,
                            .config = config};
    struct module_update update = {.rewrite_all = changed, .rewrite = node->hash};
    find_recipes(store, repos, store_installs(store, changed ? NULL : node->name, true));
    const struct node *stored = store_get(store, node->hash);
    if (!changed && stored && stands_alone(&layout, stored))
        update.package = node->name;
    update.installs = recorded(store, update.package, NULL);
    return modules_update(&layout, &update, d) &&
           modules_write_settings(a, store->root, layout.settings, d);
}

bool publish_install(struct store *store, const struct config *config, struct repos *repos,
                     const struct node *node, bool requested, struct diag *d)
{
    struct lock lock;
    bool ok = take_lock(store, &lock, d) && store_index(store, node->here->prefix, d);
    const struct node *indexed = ok ? store_get(store, node->hash) : NULL;
    if (indexed && requested && !indexed->here->requested)
        ok = store_mark_requested(store, node, d);
    ok = ok && publish_one(store, config, repos, node, d);
    lock_release(&lock);
    return ok;
}

static bool withdraw(struct store *store, const struct config *config, const struct node *node,
                     struct diag *d)
{
    struct arena *a = store->arena;
    struct module_settings kept;
    struct layout layout = {.arena = a, .root = store->root, .settings = &kept};
    if (!modules_read_settings(a, store->root, &kept))
        kept = config->modules;
    const struct module_entry *entry = layout_entry(&layout, node);
    if (stands_alone(&layout, node)) {
        struct module_update own = {node->name, recorded(store, node->name, node->hash), false,
                                    NULL};
        if (!modules_update(&layout, &own, d))
            return false;
        if (fs_is_dir(level_dir(a, store->root, TCL_MODULES.name, entry->level)))
            return true;
    }
    struct module_update all = {.installs = recorded(store, NULL, node->hash)};
    return modules_update(&layout, &all, d);
}

bool publish_removal(struct store *store, const struct config *config, const struct node *node,
                     struct diag *d)
{
    struct lock lock;
    bool ok = take_lock(store, &lock, d) && withdraw(store, config, node, d) &&
              store_remove(store, node, d);
    lock_release(&lock);
    return ok;
}

static void warn_of_idle_pins(struct layout *layout, nodes installs, struct diag *d)
{
    struct arena *a = layout->arena;
    EACH (pin, layout->settings->defaults) {
        bool fits = false;
        EACH (install, installs) {
            const struct module_entry *above = layout_entry(layout, *install)->parent;
            fits = fits || node_satisfies(a, *install, &pin->spec) ||
                   (above && above->pinned && pin->spec.terms.n &&
                    str_eq(above->node->name, pin->spec.terms.at[0].name));
        }
        if (!fits)
            diag_warn(d, "%s:%u: no install fits the default `%s`", pin->loc.file, pin->loc.line,
                      spec_text(a, &pin->spec));
    }
}

static bool refresh(struct store *store, const struct config *config, struct repos *repos,
                    size_t *count, struct diag *d)
{
    struct arena *a = store->arena;
    struct layout layout = {
        .arena = a, .root = store->root, .settings = &config->modules, .config = config};
    struct module_update update = {.installs = recorded(store, NULL, NULL), .rewrite_all = true};
    struct module_settings kept;
    if (!config->modules.given && modules_read_settings(a, store->root, &kept) &&
        !same_settings(a, &kept, &config->modules))
        diag_warn(
            d,
            "the modules had settings that this configuration lacks, and now have the defaults; if they are in a stack file, name it with -f");
    find_recipes(store, repos, update.installs);
    *count = update.installs.n;
    warn_of_idle_pins(&layout, update.installs, d);
    return modules_update(&layout, &update, d) &&
           modules_write_settings(a, store->root, layout.settings, d);
}

bool publish_all(struct store *store, const struct config *config, struct repos *repos,
                 size_t *count, struct diag *d)
{
    struct lock lock;
    bool ok = take_lock(store, &lock, d) && refresh(store, config, repos, count, d);
    lock_release(&lock);
    return ok;
}
