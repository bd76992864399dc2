#include "install/publish.h"

#include "graph/match.h"
#include "modules/helpers.h"
#include "modules/init.h"
#include "modules/tree.h"
#include "store/externals.h"
#include "store/paths.h"
#include "store/record.h"
#include "store/tenure.h"
#include "util/fs.h"
#include "util/proc.h"

/* Updating a package's modules takes a look at all its builds. Waiting for a share of their number
 * keeps the total linear, and a real build takes longer than the patience. */
enum { BUILDS_PER_WAITING_ONE = 16, PATIENCE_SECONDS = 2 };

/* One turn at the modules, with the store as it is then. */
struct turn {
    struct installer *in;
    struct arena scratch;
    struct store store;
    struct lock lock;
    struct module_settings kept;
    struct upgrades history;
    struct layout layout;
    struct module_update update;
    size_t looked_at;
};

static bool turn_begin(struct installer *in, struct turn *t, struct diag *d)
{
    const char *root = in->store->root;
    *t = (struct turn){.in = in, .lock = {.root = root, .name = "modules", .mode = LOCK_EXCLUSIVE}};
    t->store = store_view(in->store, &t->scratch);
    t->layout = (struct layout){
        .arena = &t->scratch, .root = root, .settings = &in->config->modules, .config = in->config};
    EACH (upstream, t->store.upstreams.found)
        PUSH(&t->scratch, t->layout.upstreams, upstream->root);
    strs_extend(&t->scratch, &t->layout.upstreams, t->store.upstreams.away);
    bool ok = lock_take(&t->lock, d);
    fs_look_again(root_path(&t->scratch, root, ROOT_MODULE_SETTINGS));
    return ok && together_settle(root, root_path(&t->scratch, root, ROOT_SWITCH), d);
}

static bool turn_end(struct turn *t, bool ok)
{
    lock_release(&t->lock);
    store_close(&t->store);
    arena_free(&t->scratch);
    store_forget(t->in->store);
    return ok;
}

static bool same_settings(struct arena *a, const struct module_settings *x,
                          const struct module_settings *y)
{
    return str_eq(json_compact(a, module_settings_to_json(a, x)),
                  json_compact(a, module_settings_to_json(a, y)));
}

static bool write_history(struct turn *t, struct diag *d)
{
    struct arena *a = &t->scratch;
    strs paths = upgrades_paths(a, t->store.root);
    const char *text = upgrades_text(&t->history);
    EACH (path, paths)
        if (!str_eq(fs_read_or_null(a, *path), text) &&
            !fs_replace_durably(*path, text, strlen(text), d))
            return false;
    return true;
}

static bool read_history(struct turn *t, struct diag *d)
{
    t->layout.history = &t->history;
    if (!upgrades_read(&t->store, &t->history, d))
        return false;
    if (t->history.flaw)
        diag_warn(d, "%s; it is made anew", t->history.flaw);
    return !t->history.is_stored || write_history(t, d);
}

/* Modules name each other, so all of them have to follow the same settings. */
static bool choose_settings(struct turn *t, bool may_change, struct diag *d)
{
    struct arena *a = &t->scratch;
    const struct module_settings *configured = &t->in->config->modules;
    const char *path = root_path(a, t->store.root, ROOT_MODULE_SETTINGS);
    bool known = modules_read_settings(a, t->store.root, &t->kept);
    if (!known && !fs_is_absent(path)) {
        diag_fail(d, "%s is damaged, so the modules are left as they are", path);
        return diag_hint(d,
                         "`hpcpkg module refresh` writes them all anew, as the configuration says");
    }
    t->update.rewrite_all =
        may_change && (!known || (configured->given && !same_settings(a, &t->kept, configured)));
    t->layout.settings = known && !t->update.rewrite_all ? &t->kept : configured;
    /* An older release's modules know nothing of CPUs. */
    t->update.rewrite_all |= may_change && init_look(a, t->store.root) != INIT_WHOLE;
    return read_history(t, d);
}

/* Modules follow the recipes as they are now. Without one, an install's record stands in. */
static void find_recipes(struct turn *t, nodes installs)
{
    struct map found = {0};
    struct graph graph = graph_from_roots(&t->scratch, installs);
    EACH (node, graph.all) {
        const struct node *namesake = map_get(&found, (*node)->name);
        (*node)->here->recipe = namesake ? namesake->here->recipe
                                         : repos_find_or_null(t->in->host->repos, (*node)->name);
        map_put(&t->scratch, &found, (*node)->name, *node);
    }
}

/* An install keeps its module while a dependency is away, as on a file system not yet mounted. */
static void gather(struct turn *t, const char *package_or_null)
{
    nodes all = store_installs(&t->store, package_or_null, true), kept = {0};
    EACH (node, all)
        if (!map_get(&t->history.leaving, (*node)->hash) &&
            (store_get(&t->store, (*node)->hash) ||
             !fs_is_absent(meta_path(&t->scratch, (*node)->here->prefix, META_RECORD))))
            PUSH(&t->scratch, kept, *node);
    nodes others = store_borrowed(&t->store), copies = externals_asked_for(&t->store);
    EACH (copy, copies)
        PUSH(&t->scratch, others, *copy);
    EACH (node, others) {
        PUSH(&t->scratch, all, *node);
        PUSH(&t->scratch, kept, *node);
    }
    find_recipes(t, all);
    t->update.package = package_or_null;
    t->update.installs = kept;
    t->update.keep_unwanted =
        t->store.index.read.listing_problem.message || t->store.upstreams.away.n;
    EACH (doubt, t->store.index.read.doubts)
        t->update.keep_unwanted |= !doubt->listed;
    t->looked_at += all.n;
}

/* The host's copy of a package has its module among those of the builds. */
static bool has_host_copy(struct turn *t, const struct node *node)
{
    nodes namesakes = node->provides.terms.n ? store_by_name(&t->store, node->name) : (nodes){0};
    EACH (other, namesakes)
        if ((*other)->external)
            return true;
    return false;
}

/* Whether a package's modules can be updated without a look at all the others. The host's
 * compilers and MPIs have modules in the core for as long as anything uses them. */
static bool updates_by_itself(struct turn *t, const struct node *node)
{
    struct layout *layout = &t->layout;
    const struct module_entry *entry = layout_entry(layout, node);
    for (const struct module_entry *above = entry->parent; above; above = above->parent)
        if (!modules_has_entry(layout, above))
            return false;
    EACH (copy, entry->host_copies)
        if (map_get(&t->history.leaving, node->hash) || !modules_has_entry(layout, *copy))
            return false;
    if (!layout->settings->hierarchical)
        return !has_host_copy(t, node);
    const char *core = level_dir(layout->arena, layout->root, TCL_MODULES.name, CORE_LEVEL);
    return !entry->level_below && !fs_exists(path_join(layout->arena, core, node->name));
}

static bool update_all(struct turn *t, struct diag *d)
{
    gather(t, NULL);
    return modules_update(&t->layout, &t->update, d);
}

/* `changed` are nodes of the turn's store. */
static bool update_modules(struct turn *t, nodes changed, struct diag *d)
{
    struct map done = {0};
    find_recipes(t, changed);
    EACH (node, changed)
        if (t->update.rewrite_all || t->layout.upstreams.n || !updates_by_itself(t, *node))
            return update_all(t, d);
    EACH (node, changed) {
        if (!map_add(&t->scratch, &done, (*node)->name))
            continue;
        gather(t, (*node)->name);
        if (!modules_update(&t->layout, &t->update, d))
            return false;
    }
    EACH (node, changed) /* the last of a level takes with it what opened the level */
        if (!fs_is_dir(level_dir(&t->scratch, t->store.root, TCL_MODULES.name,
                                 layout_entry(&t->layout, *node)->level)))
            return update_all(t, d);
    return true;
}

static bool write_settings_and_init(struct turn *t, struct diag *d)
{
    return modules_write_settings(&t->scratch, t->store.root, t->layout.settings, d) &&
           modules_update_init(&t->layout, d);
}

static bool index_installs(struct turn *t, const struct unpublished *due, bool more_to_come,
                           struct diag *d)
{
    struct index_change change = {.more_to_come = more_to_come};
    EACH (node, due->requested)
        if (!(*node)->here->upstream &&
            !record_set_requested(&t->scratch, (*node)->here->prefix, true, d))
            return false;
    EACH (node, due->installs)
        if (!(*node)->here->upstream)
            PUSH(&t->scratch, change.recorded, (*node)->here->prefix);
    return store_index(&t->store, change, d);
}

/* What a plain install makes, or asks for after an upgrade has failed, is an install like any. */
static bool release_requested(struct turn *t, nodes requested, struct diag *d)
{
    nodes plain = {0};
    EACH (node, requested)
        if ((*node)->here->state != NODE_INSTALLED ||
            upgrades_tenure(&t->history, (*node)->hash) == TENURE_PENDING)
            PUSH(&t->scratch, plain, *node);
    return t->in->upgrading || !upgrades_release(&t->history, plain).n || write_history(t, d);
}

static bool write_modules(struct turn *t, const struct unpublished *due, struct diag *d)
{
    nodes installs = due->installs, stored = {0};
    EACH (node, installs) {
        map_add(&t->scratch, &t->update.rewrite, (*node)->hash);
        if (store_get(&t->store, (*node)->hash))
            PUSH(&t->scratch, stored, store_get(&t->store, (*node)->hash));
    }
    return choose_settings(t, true, d) && release_requested(t, due->requested, d) &&
           (stored.n == installs.n ? update_modules(t, stored, d) : update_all(t, d)) &&
           write_settings_and_init(t, d);
}

static bool publish_due(struct installer *in, bool more_to_come, struct diag *d)
{
    struct unpublished *due = &in->unpublished;
    struct turn t;
    bool ok = turn_begin(in, &t, d) && index_installs(&t, due, more_to_come, d) &&
              (!due->installs.n || write_modules(&t, due, d));
    due->installs.n = due->requested.n = 0;
    due->last_size = t.looked_at;
    due->last_time = proc_clock();
    return turn_end(&t, ok);
}

bool publish_install(struct installer *in, const struct node *node, bool requested, struct diag *d)
{
    struct unpublished *due = &in->unpublished;
    PUSH(in->arena, due->installs, node);
    if (requested)
        PUSH(in->arena, due->requested, node);
    bool may_wait = due->installs.n * BUILDS_PER_WAITING_ONE < due->last_size &&
                    proc_clock() - due->last_time < PATIENCE_SECONDS;
    return may_wait || publish_due(in, true, d);
}

bool publish_rest(struct installer *in, struct diag *d)
{
    return publish_due(in, false, d);
}

nodes publish_lacking(struct installer *in, const struct graph *graph, nodes installed)
{
    struct arena scratch = {0};
    struct module_settings settings;
    struct layout layout = {.arena = &scratch, .root = in->store->root, .settings = &settings};
    bool known = installed.n && modules_read_settings(&scratch, layout.root, &settings) &&
                 fs_is_absent(root_path(&scratch, layout.root, ROOT_SWITCH)) &&
                 init_look(&scratch, layout.root) != INIT_PARTIAL;
    nodes list = {0};
    EACH (node, installed)
        if (!known || !modules_has_entry(&layout, layout_entry(&layout, *node)) ||
            (install_is_requested(in, graph, *node) &&
             (!(*node)->here->requested || tenure_of(in->store, *node) == TENURE_PENDING)))
            PUSH(in->arena, list, *node);
    arena_free(&scratch);
    return list;
}

bool publish_owed(struct installer *in, const struct node *install, strs owed, struct diag *d)
{
    struct index_change change = {.recorded = STRS(in->arena, install->here->prefix)};
    struct lock lock;
    struct turn t;
    if (install->here->upstream)
        return true;
    bool ok = install_enter_store(in, LOCK_SHARED, &lock, d) &&
              turn_end(&t, turn_begin(in, &t, d) &&
                               record_set_owed(&t.scratch, install->here->prefix, owed, d) &&
                               store_index(&t.store, change, d));
    lock_release(&lock);
    return ok;
}

/* Those of `roots` that have to be filed, or that lack their module. */
static nodes host_copies_due(struct installer *in, nodes roots)
{
    struct module_settings settings = in->config->modules;
    struct layout layout = {.arena = in->arena, .root = in->store->root, .settings = &settings};
    nodes due = {0};
    EACH (root, roots) {
        if (!(*root)->external)
            continue;
        if (!settings.given)
            modules_read_settings(in->arena, layout.root, &settings);
        if (layout_takes_host_copy(&layout, *root) &&
            (!externals_has(in->store, *root) ||
             !modules_has_entry(&layout, layout_entry(&layout, *root))))
            PUSH(in->arena, due, *root);
    }
    return due;
}

static bool file_host_copies(struct turn *t, nodes copies, bool asked, struct diag *d)
{
    bool ok = choose_settings(t, asked, d);
    EACH (copy, copies) {
        map_add(&t->scratch, &t->update.rewrite, (*copy)->hash);
        ok = ok && (asked ? externals_add : externals_remove)(&t->store, *copy, d);
    }
    return ok && update_all(t, d) && write_settings_and_init(t, d);
}

bool publish_host_copies(struct installer *in, nodes list, bool asked, struct diag *d)
{
    struct lock lock;
    struct turn t;
    nodes copies = asked ? host_copies_due(in, list) : list;
    if (!copies.n)
        return true;
    bool ok = install_enter_store(in, LOCK_SHARED, &lock, d) &&
              turn_end(&t, turn_begin(in, &t, d) && file_host_copies(&t, copies, asked, d));
    lock_release(&lock);
    return ok;
}

static bool remove_prefixes(struct turn *t, nodes victims, struct diag *d)
{
    struct index_change change = {0};
    EACH (node, victims) {
        struct arena scratch = {0};
        bool removed = record_discard(&scratch, (*node)->here->prefix, d);
        arena_free(&scratch);
        if (!removed)
            break;
        PUSH(&t->scratch, change.gone, (*node)->hash);
    }
    if (change.gone.n == victims.n) /* and what only they borrowed loses its module */
        return store_index(&t->store, change, d) && (!t->layout.upstreams.n || update_all(t, d));
    /* Those that stay get their modules back. */
    struct diag ignored = {.arena = &t->scratch};
    t->history.leaving = (struct map){0};
    if (store_index(&t->store, change, &ignored))
        update_all(t, &ignored);
    return false;
}

bool publish_removal(struct installer *in, nodes victims, struct diag *d)
{
    struct turn t;
    bool ok = turn_begin(in, &t, d) && choose_settings(&t, false, d);
    EACH (node, victims)
        map_add(&t.scratch, &t.history.leaving, (*node)->hash);
    ok = ok && update_modules(&t, victims, d) &&
         (helpers_exist(&t.scratch, t.store.root) || modules_update_init(&t.layout, d));
    return turn_end(&t, ok && remove_prefixes(&t, victims, d));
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

static bool refresh(struct turn *t, size_t *count, struct diag *d)
{
    struct arena *a = &t->scratch;
    const char *root = t->store.root, *path = root_path(a, root, ROOT_MODULE_SETTINGS);
    bool known = modules_read_settings(a, root, &t->kept);
    if (!known && !fs_is_absent(path))
        diag_warn(d, "%s was damaged, so the modules now follow this configuration", path);
    if (known && !t->layout.settings->given && !same_settings(a, &t->kept, t->layout.settings))
        diag_warn(
            d,
            "the modules had settings that this configuration lacks, and now have the defaults; if they are in a stack file, name it with -f");
    t->update.rewrite_all = true;
    gather(t, NULL);
    *count = t->update.installs.n;
    warn_of_idle_pins(&t->layout, t->update.installs, d);
    return modules_update(&t->layout, &t->update, d) && write_settings_and_init(t, d);
}

bool publish_all(struct installer *in, size_t *count, struct diag *d)
{
    struct turn t;
    return turn_end(&t, turn_begin(in, &t, d) && read_history(&t, d) && refresh(&t, count, d));
}

static void warn_of_pins_in_the_way(struct turn *t, struct diag *d)
{
    EACH (install, t->update.installs) {
        const struct node *successor = upgrades_successor(&t->history, (*install)->hash);
        if (successor && layout_entry(&t->layout, *install)->pinned &&
            !layout_entry(&t->layout, successor)->pinned)
            diag_warn(d, "`modules.defaults` keeps the name %s on %s, so it does not move to %s",
                      (*install)->name, node_id(&t->scratch, *install),
                      node_id(&t->scratch, successor));
    }
}

static bool switch_names(struct turn *t, struct diag *d)
{
    struct arena *a = &t->scratch;
    const char *root = t->store.root, *text = upgrades_text(&t->history);
    strs paths = upgrades_paths(a, root);
    new_files files = {0};
    EACH (path, paths)
        PUSH(a, files, {*path, text});
    t->update.names = &files;
    if (!update_all(t, d) || !together_replace(root, root_path(a, root, ROOT_SWITCH), files, d))
        return false;
    warn_of_pins_in_the_way(t, d);
    return true;
}

/* A change of the settings, such as a new default, is a step of its own before the switch. */
static bool catch_up(struct turn *t, struct diag *d)
{
    bool ok = choose_settings(t, true, d) &&
              (!t->update.rewrite_all || (update_all(t, d) && write_settings_and_init(t, d)));
    t->update = (struct module_update){0};
    t->layout.entries = (struct map){0};
    return ok;
}

static bool edit_history(struct turn *t, struct history_edit edit, struct diag *d)
{
    /* The copies have to be there before they can change together with other files. */
    if (!catch_up(t, d) || !write_history(t, d) || !edit.apply(edit.context, &t->history, d))
        return false;
    upgrades_link(&t->history);
    return edit.moves_names ? switch_names(t, d) : write_history(t, d);
}

bool publish_history(struct installer *in, struct history_edit edit, struct diag *d)
{
    struct lock lock;
    struct turn t;
    bool ok = install_enter_store(in, LOCK_SHARED, &lock, d) &&
              turn_end(&t, turn_begin(in, &t, d) && edit_history(&t, edit, d));
    lock_release(&lock);
    return ok;
}

bool publish_settle(struct installer *in, struct diag *d)
{
    struct turn t;
    return fs_is_absent(root_path(in->arena, in->store->root, ROOT_SWITCH)) ||
           turn_end(&t, turn_begin(in, &t, d));
}
