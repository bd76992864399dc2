#include "modules/publish.h"

#include "modules/init.h"
#include "modules/transaction.h"
#include "store/externals.h"
#include "store/paths.h"
#include "store/permissions.h"
#include "store/profiles.h"
#include "store/record.h"
#include "util/fs.h"
#include "util/proc.h"

static struct lock store_lock(struct publisher *pub, enum lock_mode mode)
{
    return (struct lock){.root = pub->store->root,
                         .name = "store",
                         .mode = mode,
                         .waiting = observer_waiting,
                         .context = &pub->observer};
}

bool publisher_prepare(struct publisher *pub, struct diag *d)
{
    if (!store_prepare(pub->store, d))
        return false;
    if (!store_establish_profiles(pub->store, store_lock(pub, LOCK_EXCLUSIVE), d))
        return permissions_explain(pub->store->root, d);
    return true;
}

bool publisher_enter(struct publisher *pub, enum lock_mode mode, struct lock *lock, struct diag *d)
{
    *lock = store_lock(pub, mode);
    bool ok = pub->is_in_store ? store_prepare(pub->store, d) : publisher_prepare(pub, d);
    if (ok && !pub->is_in_store && !lock_take(lock, d))
        ok = permissions_explain(lock->root, d);
    store_forget(pub->store);
    return ok;
}

bool publisher_stay(struct publisher *pub, enum lock_mode mode, struct lock *lock, struct diag *d)
{
    pub->is_in_store = publisher_enter(pub, mode, lock, d);
    return pub->is_in_store;
}

void publisher_leave(struct publisher *pub, struct lock *lock)
{
    pub->is_in_store = false;
    lock_release(lock);
}

/* Updating a package's modules takes a look at all its builds, and at all that it needs. So
 * installs wait until they are a share of that number, which keeps the total linear; but only for a
 * time that is shorter than any real build. */
enum { BUILDS_PER_WAITING_ONE = 16, PATIENCE_SECONDS = 2 };

static bool index_installs(struct transaction *t, const struct unpublished *due, bool more_to_come,
                           struct diag *d)
{
    struct index_change change = {.more_to_come = more_to_come};
    EACH (node, due->installs)
        if (!(*node)->install.upstream)
            PUSH(&t->scratch, change.recorded, (*node)->install.prefix);
    return store_index(&t->store, change, d);
}

static bool write_modules(struct transaction *t, const struct unpublished *due, struct diag *d)
{
    nodes installs = due->installs, stored = {0};
    EACH (node, installs) {
        map_add(&t->scratch, &t->update.rewrite, (*node)->hash);
        if (store_get(&t->store, (*node)->hash))
            PUSH(&t->scratch, stored, store_get(&t->store, (*node)->hash));
    }
    return transaction_choose_settings(t, true, d) &&
           (stored.n == installs.n ? transaction_update(t, stored, d)
                                   : transaction_update_all(t, d)) &&
           transaction_write_settings(t, d);
}

static bool publish_due(struct publisher *pub, bool more_to_come, struct diag *d)
{
    struct unpublished *due = &pub->unpublished;
    struct transaction t;
    bool ok = transaction_begin(pub, &t, d) && index_installs(&t, due, more_to_come, d) &&
              (!due->installs.n || write_modules(&t, due, d));
    due->last_size = t.looked_at;
    if (due->installs.n)
        due->last_size += graph_from_root(&t.scratch, due->installs.at[due->installs.n - 1]).all.n;
    due->installs.n = 0;
    due->last_time = proc_clock();
    return transaction_end(&t, ok);
}

bool publish_install(struct publisher *pub, const struct node *node, struct diag *d)
{
    struct unpublished *due = &pub->unpublished;
    PUSH(pub->arena, due->installs, node);
    bool may_wait = due->installs.n * BUILDS_PER_WAITING_ONE < due->last_size &&
                    proc_clock() - due->last_time < PATIENCE_SECONDS;
    return may_wait || publish_due(pub, true, d);
}

bool publish_rest(struct publisher *pub, struct diag *d)
{
    return publish_due(pub, false, d);
}

nodes publish_lacking(struct publisher *pub, nodes installed)
{
    struct arena scratch = {0};
    struct module_settings settings;
    struct layout layout = {.arena = &scratch, .root = pub->store->root, .settings = &settings};
    bool known = installed.n && modules_read_settings(&scratch, layout.root, &settings) &&
                 fs_is_absent(root_path(&scratch, layout.root, ROOT_SWITCH)) &&
                 init_look(&scratch, layout.root) != INIT_PARTIAL;
    nodes list = {0};
    EACH (node, installed)
        if (!known || !modules_has_entry(&layout, layout_entry(&layout, *node)))
            PUSH(pub->arena, list, *node);
    arena_free(&scratch);
    return list;
}

bool publish_owed(struct publisher *pub, const struct node *install, strs owed, struct diag *d)
{
    struct index_change change = {.recorded = STRS(pub->arena, install->install.prefix)};
    struct transaction t;
    if (install->install.upstream)
        return true;
    bool ok = transaction_enter(pub, &t, d) &&
              record_set_owed(&t.scratch, install->install.prefix, owed, d) &&
              store_index(&t.store, change, d);
    return transaction_end(&t, ok);
}

/* Those of `roots` that have to be filed, or that lack their module. */
static nodes host_copies_due(struct publisher *pub, nodes roots)
{
    struct module_settings settings = pub->host->config->modules;
    struct layout layout = {.arena = pub->arena, .root = pub->store->root, .settings = &settings};
    nodes due = {0};
    EACH (root, roots) {
        if (!(*root)->external)
            continue;
        if (!settings.given)
            modules_read_settings(pub->arena, layout.root, &settings);
        if (layout_takes_host_copy(&layout, *root) &&
            (!externals_has(pub->store, *root) ||
             !modules_has_entry(&layout, layout_entry(&layout, *root))))
            PUSH(pub->arena, due, *root);
    }
    return due;
}

static bool file_host_copies(struct transaction *t, nodes copies, bool asked, struct diag *d)
{
    bool ok = transaction_choose_settings(t, asked, d);
    EACH (copy, copies) {
        map_add(&t->scratch, &t->update.rewrite, (*copy)->hash);
        ok = ok && (asked ? externals_add : externals_remove)(&t->store, *copy, d);
    }
    return ok && transaction_update_all(t, d) && transaction_write_settings(t, d);
}

bool publish_host_copies(struct publisher *pub, nodes list, bool asked, struct diag *d)
{
    struct transaction t;
    nodes copies = asked ? host_copies_due(pub, list) : list;
    if (!copies.n)
        return true;
    bool ok = transaction_enter(pub, &t, d) && file_host_copies(&t, copies, asked, d);
    return transaction_end(&t, ok);
}

bool publish_settle(struct publisher *pub, struct diag *d)
{
    struct transaction t;
    return fs_is_absent(root_path(pub->arena, pub->store->root, ROOT_SWITCH)) ||
           transaction_end(&t, transaction_begin(pub, &t, d));
}
