#include "modules/transaction.h"

#include "modules/init.h"
#include "modules/stacks.h"
#include "store/externals.h"
#include "store/paths.h"
#include "store/profiles.h"
#include "util/fs.h"

bool transaction_begin(struct publisher *pub, struct transaction *t, struct diag *d)
{
    const char *root = pub->store->root;
    *t = (struct transaction){.pub = pub,
                              .lock = {.root = root, .name = "modules", .mode = LOCK_EXCLUSIVE}};
    t->store = store_reopen(pub->store, &t->scratch);
    t->layout = (struct layout){.arena = &t->scratch,
                                .root = root,
                                .config = pub->host->config,
                                .host = pub->host,
                                .store = &t->store,
                                .repos = pub->host->repos};
    EACH (upstream, t->store.upstreams.found)
        PUSH(&t->scratch, t->layout.upstreams, upstream->root);
    strs_extend(&t->scratch, &t->layout.upstreams, t->store.upstreams.away);
    bool ok = lock_take(&t->lock, d);
    fs_look_again(root_path(&t->scratch, root, ROOT_MODULE_SETTINGS));
    return ok && atomic_files_settle(root, root_path(&t->scratch, root, ROOT_SWITCH), d);
}

bool transaction_enter(struct publisher *pub, struct transaction *t, struct diag *d)
{
    struct lock store_lock;
    *t = (struct transaction){.pub = pub};
    bool ok = publisher_enter(pub, LOCK_SHARED, &store_lock, d) && transaction_begin(pub, t, d);
    t->store_lock = store_lock;
    return ok;
}

bool transaction_end(struct transaction *t, bool ok)
{
    lock_release(&t->lock);
    lock_release(&t->store_lock);
    store_close(&t->store);
    arena_free(&t->scratch);
    store_forget(t->pub->store);
    return ok;
}

/* Modules name each other, so all of them have to follow the same settings. */
bool transaction_choose_settings(struct transaction *t, bool may_change, struct diag *d)
{
    struct arena *a = &t->scratch;
    const struct profiles *p;
    const char *path = root_path(a, t->store.root, ROOT_MODULE_SETTINGS);
    bool known = modules_read_settings(a, t->store.root, &t->kept);
    if (!known && !fs_is_absent(path)) {
        diag_fail(d, "%s is damaged, so the modules are left as they are", path);
        return diag_hint(d,
                         "`hpcpkg module refresh` writes them all anew, as the configuration says");
    }
    if (!store_need_profiles(&t->store, &p, d))
        return false;
    const struct module_settings *configured = stack_modules_settings(a, t->pub->host, p);
    /* A stack takes its settings with it when it drops them, or gives up the short names. */
    bool is_stated = configured->given ||
                     (t->before && stack_modules_settings(a, t->pub->host, t->before)->given);
    t->update.rewrite_all =
        may_change && (!known || (is_stated && !module_settings_same(a, &t->kept, configured)));
    t->layout.settings = known && !t->update.rewrite_all ? &t->kept : configured;
    /* The first releases' modules know nothing of CPUs. */
    t->update.rewrite_all |= may_change && init_look(a, t->store.root) != INIT_WHOLE;
    return true;
}

/* An install keeps its module while a dependency is away, as on a file system not yet mounted. */
void transaction_gather(struct transaction *t, const char *package_or_null)
{
    nodes all = store_installs(&t->store, package_or_null, true), kept = {0};
    EACH (node, all)
        if (!map_get(&t->leaving, (*node)->hash) &&
            (store_get(&t->store, (*node)->hash) ||
             !fs_is_absent(meta_path(&t->scratch, (*node)->install.prefix, META_RECORD))))
            PUSH(&t->scratch, kept, *node);
    nodes others = store_borrowed(&t->store), copies = externals_asked_for(&t->store);
    PUSH_ALL(&t->scratch, others, copies);
    EACH (node, others) {
        PUSH(&t->scratch, all, *node);
        PUSH(&t->scratch, kept, *node);
    }
    if (t->update.rewrite_all)
        t->layout.repos_by_hash = stack_modules_repos(&t->store, t->pub->host);
    t->update.package = package_or_null;
    t->update.installs = kept;
    t->update.keep_unwanted =
        t->store.index.read.listing_problem.message || t->store.upstreams.away.n;
    EACH (bad_record, t->store.index.read.bad_records)
        t->update.keep_unwanted |= !bad_record->listed;
    t->looked_at += all.n;
}

/* The host's copy of a package has its module among those of the builds. */
static bool has_host_copy(struct transaction *t, const struct node *node)
{
    nodes namesakes = node->provides.terms.n ? store_by_name(&t->store, node->name) : (nodes){0};
    EACH (other, namesakes)
        if ((*other)->external)
            return true;
    return false;
}

/* Whether a package's modules can be updated without a look at all the others. The host's
 * compilers and MPIs have modules in the core for as long as anything uses them. */
static bool updates_by_itself(struct transaction *t, const struct node *node)
{
    struct layout *layout = &t->layout;
    const struct module_entry *entry = layout_entry(layout, node);
    for (const struct module_entry *above = entry->parent; above; above = above->parent)
        if (!modules_has_entry(layout, above))
            return false;
    EACH (copy, entry->host_copies)
        if (map_get(&t->leaving, node->hash) || !modules_has_entry(layout, *copy))
            return false;
    if (!layout->settings->hierarchical)
        return !has_host_copy(t, node);
    const char *core =
        level_dir(layout->arena, layout_tree(layout->arena, layout), TCL_MODULES.name, CORE_LEVEL);
    return !entry->level_below && !fs_exists(path_join(layout->arena, core, node->name));
}

bool transaction_update_all(struct transaction *t, struct diag *d)
{
    if (t->update.names)
        t->update.names->n = 0;
    transaction_gather(t, NULL);
    return modules_update(&t->layout, &t->update, d);
}

bool transaction_update(struct transaction *t, nodes changed, struct diag *d)
{
    struct map done = {0};
    EACH (node, changed)
        if (t->update.rewrite_all || t->layout.upstreams.n || !updates_by_itself(t, *node))
            return transaction_update_all(t, d);
    EACH (node, changed) {
        if (!map_add(&t->scratch, &done, (*node)->name))
            continue;
        transaction_gather(t, (*node)->name);
        if (!modules_update(&t->layout, &t->update, d))
            return false;
    }
    EACH (node, changed) /* the last of a level takes with it what opened the level */
        if (!fs_is_dir(level_dir(&t->scratch, layout_tree(&t->scratch, &t->layout),
                                 TCL_MODULES.name, layout_entry(&t->layout, *node)->level)))
            return transaction_update_all(t, d);
    return true;
}

bool transaction_write_settings(struct transaction *t, struct diag *d)
{
    return modules_write_settings(&t->scratch, t->store.root, t->layout.settings, d) &&
           modules_update_init(&t->layout, d);
}
