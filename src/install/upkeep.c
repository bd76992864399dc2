#include "install/upkeep.h"

#include "build/audit.h"
#include "host/place.h"
#include "install/publish.h"
#include "store/manifest.h"
#include "store/record.h"
#include "util/fs.h"
#include "util/tree.h"

static void add_with_dependents(struct store *store, const struct node *node, struct map *seen,
                                nodes *out)
{
    if (!map_add(store->arena, seen, node->hash))
        return;
    nodes dependents = store_dependents(store, node);
    EACH (dependent, dependents)
        add_with_dependents(store, *dependent, seen, out);
    PUSH(store->arena, *out, node);
}

nodes upkeep_closure(struct store *store, nodes victims)
{
    struct map seen = {0};
    nodes all = {0};
    EACH (victim, victims)
        add_with_dependents(store, *victim, &seen, &all);
    return all;
}

bool upkeep_uninstall(struct installer *in, nodes victims, struct diag *d)
{
    struct lock lock;
    bool ok = install_enter_store(in, LOCK_EXCLUSIVE, &lock, d);
    nodes all = upkeep_closure(in->store, victims);
    if (ok && all.n > victims.n)
        ok = diag_fail(d, "something new depends on these installs; run this command again");
    EACH (node, all)
        ok = ok && publish_removal(in->store, in->config, *node, d);
    ok = ok && store_unindex(in->store, all, d);
    lock_release(&lock);
    return ok;
}

static bool is_wanted(struct store *store, const struct node *node, struct map *known)
{
    bool *wanted = map_get(known, node->hash);
    if (wanted)
        return *wanted;
    map_put(store->arena, known, node->hash, wanted = NEW(store->arena, bool));
    nodes dependents = node->here->requested ? (nodes){0} : store_dependents(store, node);
    *wanted = node->here->requested;
    EACH (dependent, dependents)
        *wanted = *wanted || is_wanted(store, *dependent, known);
    return *wanted;
}

nodes upkeep_garbage(struct store *store)
{
    nodes all = store_installs(store, NULL, true), garbage = {0};
    struct map known = {0};
    EACH (install, all)
        if (!is_wanted(store, *install, &known))
            PUSH(store->arena, garbage, *install);
    return upkeep_closure(store, garbage);
}

bool upkeep_clean(struct installer *in, bool downloads_too, strs *removed, struct diag *d)
{
    struct arena *a = in->arena;
    const char *root = in->store->root;
    struct lock lock;
    if (!fs_exists(root))
        return true;
    bool ok = install_enter_store(in, LOCK_EXCLUSIVE, &lock, d);
    strs paths = tree_glob(a, root, "stage/*"), prefixes = tree_glob(a, root, "opt/*"), stuck = {0};
    strs_extend(a, &paths, tree_glob(a, root, "logs/*"));
    strs_extend(a, &paths, tree_glob(a, root, "opt/*.discarded"));
    strs_extend(a, &paths, tree_glob(a, root, "opt/*.unpacked"));
    /* A prefix that the index knows has lost its record, and is for `uninstall` to remove. */
    nodes known = store_installs(in->store, NULL, true);
    struct map kept = {0};
    EACH (node, known)
        map_add(a, &kept, (*node)->here->prefix);
    EACH (prefix, prefixes)
        if (store_names_prefix(*prefix) && !map_get(&kept, *prefix) &&
            !fs_exists(record_path(a, *prefix)))
            PUSH(a, paths, *prefix);
    if (downloads_too && fs_exists(in->sources->cache))
        PUSH(a, paths, in->sources->cache);
    for (size_t i = 0; ok && i < paths.n; i++) {
        struct diag problem = {.arena = a};
        if (tree_remove(paths.at[i], &problem))
            PUSH(a, *removed, paths.at[i]);
        else
            PUSH(a, stuck, problem.message);
    }
    if (stuck.n) {
        ok = diag_fail(d, "%zu of them could not be removed; whoever made them can", stuck.n);
        strs_extend(a, &d->notes, stuck);
    }
    lock_release(&lock);
    return ok;
}

bool upkeep_reindex(struct installer *in, size_t *count, struct diag *d)
{
    struct lock lock;
    in->store->index.damaged = true;
    bool ok = install_enter_store(in, LOCK_EXCLUSIVE, &lock, d) &&
              publish_all(in->store, in->config, in->host->repos, count, d);
    lock_release(&lock);
    return ok;
}

strs upkeep_verify(struct arena *a, struct store *store, const struct node *install)
{
    static const struct recipe nothing;
    struct diag d = {.arena = a};
    strs faults = {0};
    size_t files;
    if (!fs_exists(record_path(a, install->here->prefix)))
        return STRS(a, "its prefix or its record is gone");
    if (!store_get(store, install->hash))
        PUSH(a, faults, "something that it needs is gone");
    file_faults changes = {0};
    if (!manifest_compare(a, install->here->prefix, &changes, &d))
        PUSH(a, faults, d.message);
    EACH (change, changes)
        PUSH(a, faults, file_fault_text(a, *change));
    const struct node *audited = node_copy(a, install);
    const struct recipe *kept = place_kept_recipe(a, install);
    audited->here->recipe = kept ? kept : &nothing;
    if (!audit_install(audited, store->root, &files, &d))
        strs_extend(a, &faults, d.notes.n ? d.notes : STRS(a, d.message));
    return faults;
}
