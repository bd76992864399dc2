#include "install/publish.h"

#include "graph/match.h"
#include "install/stack_modules.h"
#include "modules/helpers.h"
#include "modules/init.h"
#include "modules/tree.h"
#include "store/externals.h"
#include "store/follow.h"
#include "store/paths.h"
#include "store/record.h"
#include "store/tenure.h"
#include "store/wanted.h"
#include "util/fs.h"
#include "util/proc.h"
#include "util/stored.h"

#include <pwd.h>
#include <unistd.h>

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
    struct map leaving;            /* the hashes of installs that are to count as gone already */
    const struct profiles *before; /* while the profiles change; the store then assumes the new */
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
        .arena = &t->scratch, .root = root, .config = in->config, .store = &t->store};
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

/* Modules name each other, so all of them have to follow the same settings. */
static bool choose_settings(struct turn *t, bool may_change, struct diag *d)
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
    if (!wanted_need_profiles(&t->store, &p, d))
        return false;
    const struct module_settings *configured = stack_modules_settings(a, t->in->host, p);
    /* A stack takes its settings with it when it drops them, or gives up the short names. */
    bool is_stated = configured->given ||
                     (t->before && stack_modules_settings(a, t->in->host, t->before)->given);
    t->update.rewrite_all =
        may_change && (!known || (is_stated && !same_settings(a, &t->kept, configured)));
    t->layout.settings = known && !t->update.rewrite_all ? &t->kept : configured;
    /* The first releases' modules know nothing of CPUs. */
    t->update.rewrite_all |= may_change && init_look(a, t->store.root) != INIT_WHOLE;
    return true;
}

/* An install keeps its module while a dependency is away, as on a file system not yet mounted. */
static void gather(struct turn *t, const char *package_or_null)
{
    nodes all = store_installs(&t->store, package_or_null, true), kept = {0};
    EACH (node, all)
        if (!map_get(&t->leaving, (*node)->hash) &&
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
    stack_modules_place(&t->scratch, t->in->host->repos, all);
    if (t->update.rewrite_all)
        stack_modules_place_all(&t->store, t->in->host);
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
        if (map_get(&t->leaving, node->hash) || !modules_has_entry(layout, *copy))
            return false;
    if (!layout->settings->hierarchical)
        return !has_host_copy(t, node);
    const char *core =
        level_dir(layout->arena, layout_tree(layout->arena, layout), TCL_MODULES.name, CORE_LEVEL);
    return !entry->level_below && !fs_exists(path_join(layout->arena, core, node->name));
}

static bool update_all(struct turn *t, struct diag *d)
{
    if (t->update.names)
        t->update.names->n = 0;
    gather(t, NULL);
    return modules_update(&t->layout, &t->update, d);
}

/* `changed` are nodes of the turn's store. */
static bool update_modules(struct turn *t, nodes changed, struct diag *d)
{
    struct map done = {0};
    stack_modules_place(&t->scratch, t->in->host->repos, changed);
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
        if (!fs_is_dir(level_dir(&t->scratch, layout_tree(&t->scratch, &t->layout),
                                 TCL_MODULES.name, layout_entry(&t->layout, *node)->level)))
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
    EACH (node, due->installs)
        if (!(*node)->here->upstream)
            PUSH(&t->scratch, change.recorded, (*node)->here->prefix);
    return store_index(&t->store, change, d);
}

static bool write_modules(struct turn *t, const struct unpublished *due, struct diag *d)
{
    nodes installs = due->installs, stored = {0};
    EACH (node, installs) {
        map_add(&t->scratch, &t->update.rewrite, (*node)->hash);
        if (store_get(&t->store, (*node)->hash))
            PUSH(&t->scratch, stored, store_get(&t->store, (*node)->hash));
    }
    return choose_settings(t, true, d) &&
           (stored.n == installs.n ? update_modules(t, stored, d) : update_all(t, d)) &&
           write_settings_and_init(t, d);
}

static bool publish_due(struct installer *in, bool more_to_come, struct diag *d)
{
    struct unpublished *due = &in->unpublished;
    struct turn t;
    bool ok = turn_begin(in, &t, d) && index_installs(&t, due, more_to_come, d) &&
              (!due->installs.n || write_modules(&t, due, d));
    due->installs.n = 0;
    due->last_size = t.looked_at;
    due->last_time = proc_clock();
    return turn_end(&t, ok);
}

bool publish_install(struct installer *in, const struct node *node, struct diag *d)
{
    struct unpublished *due = &in->unpublished;
    PUSH(in->arena, due->installs, node);
    bool may_wait = due->installs.n * BUILDS_PER_WAITING_ONE < due->last_size &&
                    proc_clock() - due->last_time < PATIENCE_SECONDS;
    return may_wait || publish_due(in, true, d);
}

bool publish_rest(struct installer *in, struct diag *d)
{
    return publish_due(in, false, d);
}

nodes publish_lacking(struct installer *in, nodes installed)
{
    struct arena scratch = {0};
    struct module_settings settings;
    struct layout layout = {.arena = &scratch, .root = in->store->root, .settings = &settings};
    bool known = installed.n && modules_read_settings(&scratch, layout.root, &settings) &&
                 fs_is_absent(root_path(&scratch, layout.root, ROOT_SWITCH)) &&
                 init_look(&scratch, layout.root) != INIT_PARTIAL;
    nodes list = {0};
    EACH (node, installed)
        if (!known || !modules_has_entry(&layout, layout_entry(&layout, *node)))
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

static void open_occasion(const struct installer *in, struct profiles *p)
{
    const struct passwd *account = getpwuid(getuid());
    profiles_open_occasion(p, proc_date(),
                           account ? str_dup(p->arena, account->pw_name)
                                   : str_fmt(p->arena, "%u", getuid()),
                           in->command);
}

/* From here on the turn's store answers as the new profiles have it. */
static bool edit_profiles(struct turn *t, struct profiles_edit edit, struct diag *d)
{
    struct profiles *p = NEW(&t->scratch, struct profiles);
    if (!wanted_read(&t->store, p, d))
        return false;
    t->before = wanted_profiles(&t->store);
    if (p->flaw)
        diag_warn(d, "%s; it is made anew", p->flaw);
    open_occasion(t->in, p);
    if (!edit.apply(edit.context, &t->store, p, d))
        return false;
    follow_with_views(&t->store, p);
    EACH (made, p->fresh)
        tenure_describe(&t->store, p->all.at[(*made)->profile - 1], *made);
    tenure_settle(&t->store, p);
    t->store.assumed = p;
    return true;
}

static void add_differences(struct arena *a, strs x, strs y, strs *out)
{
    strs_extend(a, out, hashes_without(a, x, y));
    strs_extend(a, out, hashes_without(a, y, x));
}

/* The installs whose claim to a name has changed, and with `asked` also those of which it has
 * changed who asks for them. */
static nodes changed_installs(struct turn *t, bool asked)
{
    static const struct profile nobody;
    struct arena *a = &t->scratch;
    const struct profiles *p = t->store.assumed;
    strs hashes = {0};
    nodes found = {0};
    EACH (each, p->notes) {
        const struct note *was = profiles_note(t->before, (*each)->hash);
        if (was->claim != (*each)->claim || was->serial != (*each)->serial)
            PUSH(a, hashes, (*each)->hash);
    }
    for (size_t i = 0; asked && i < p->all.n; i++) {
        const struct profile *was = i < t->before->all.n ? t->before->all.at[i] : &nobody;
        add_differences(a, was->pending, p->all.at[i]->pending, &hashes);
        add_differences(a, was->former, p->all.at[i]->former, &hashes);
    }
    for (size_t i = 0; asked && i < p->fresh.n; i++)
        add_differences(a, p->fresh.at[i]->added, p->fresh.at[i]->removed, &hashes);
    EACH (hash, hashes) {
        const struct node *node = store_present(&t->store, *hash);
        if (node && !node->external && !map_get(&t->leaving, *hash))
            PUSH(a, found, node);
    }
    return found;
}

static bool update_stacks(struct turn *t, bool all, new_files *names, struct diag *d)
{
    const struct profiles *p = wanted_profiles(&t->store);
    profile_list stacks = profiles_named(&t->scratch, p);
    EACH (each, stacks)
        if ((all || (*each)->serial == p->occasion.serial ||
             !modules_has_stack(&t->scratch, t->store.root, (*each)->owner.name)) &&
            !stack_modules_update(&t->store, t->in->host, *each, &t->leaving, names, d))
            return false;
    return true;
}

/* Whether a named stack has come, gone or become the default, or lacks its modules. */
static bool stacks_have_changed(struct turn *t)
{
    profile_list stacks = profiles_named(&t->scratch, t->store.assumed);
    bool changed = t->before->default_stack != t->store.assumed->default_stack ||
                   profiles_named(&t->scratch, t->before).n != stacks.n;
    EACH (each, stacks)
        changed |= !modules_has_stack(&t->scratch, t->store.root, (*each)->owner.name);
    return changed;
}

static bool write_profiles(struct turn *t, const char *text, struct diag *d)
{
    const struct profiles *p = t->store.assumed;
    return (!p->flaw && str_eq(stored_seal_in(&t->scratch, text), p->seal)) ||
           (wanted_write_generations(&t->store, p, d) && wanted_write_text(&t->store, text, d));
}

/* Makes both copies hold the profiles as they were. */
static bool mend_copies(struct turn *t, struct diag *d)
{
    struct arena *a = &t->scratch;
    strs copies = wanted_copies(a, t->store.root);
    const char *first = fs_read_or_null(a, copies.at[0]);
    return (first && str_eq(first, fs_read_or_null(a, copies.at[1]))) ||
           wanted_write_text(&t->store, profiles_text(a, t->before), d);
}

static bool switch_names(struct turn *t, new_files files, struct diag *d)
{
    struct arena *a = &t->scratch;
    const char *root = t->store.root, *text = profiles_text(a, t->store.assumed);
    strs copies = wanted_copies(a, root);
    if (!mend_copies(t, d))
        return false;
    EACH (path, copies)
        PUSH(a, files, {*path, text});
    PUSH(a, files,
         {root_path(a, root, ROOT_MODULE_SETTINGS), modules_settings_text(a, t->layout.settings)});
    return wanted_write_generations(&t->store, t->store.assumed, d) &&
           together_replace(root, root_path(a, root, ROOT_SWITCH), files, d);
}

static void warn_of_pins_in_the_way(struct turn *t, struct diag *d)
{
    EACH (made, t->store.assumed->fresh)
        EACH (each, (*made)->replacements) {
            const struct node *old = store_get(&t->store, each->replaced),
                              *successor = store_get(&t->store, each->successor);
            const char *text =
                old && successor && layout_pins_old(&t->layout, old, successor)
                    ? str_fmt(
                          d->arena,
                          "`modules.defaults` keeps the name %s on %s, so it does not move to %s",
                          old->name, node_id(&t->scratch, old), node_id(&t->scratch, successor))
                    : NULL;
            if (text)
                strs_add_once(d->arena, &d->warnings, text);
        }
}

/* Where roots are only added, each name may move by itself, and the profiles follow. */
static bool change(struct turn *t, struct diag *d)
{
    struct arena *a = &t->scratch;
    const struct profiles *p = t->store.assumed;
    nodes changed = changed_installs(t, true);
    new_files of_root = {0}, files = {0};
    bool of_stacks = stacks_have_changed(t), touches_stack = false;
    EACH (made, p->fresh)
        touches_stack |= (*made)->owner.kind == OWNER_STACK;
    if (!changed.n && !of_stacks && !touches_stack)
        return write_profiles(t, profiles_text(a, p), d);
    if (!choose_settings(t, true, d))
        return false;
    bool is_whole = t->update.rewrite_all || of_stacks || changed_installs(t, false).n;
    bool at_once = is_whole || p->is_unsettled || profiles_named(a, p).n;
    t->update.names = at_once ? &of_root : NULL;
    if (!update_stacks(t, t->update.rewrite_all, &files, d) ||
        !(is_whole ? update_all(t, d) : update_modules(t, changed, d)))
        return false;
    EACH (file, of_root)
        PUSH(a, files, *file);
    warn_of_pins_in_the_way(t, d);
    return (files.n ? switch_names(t, files, d) : write_profiles(t, profiles_text(a, p), d)) &&
           write_settings_and_init(t, d) && stack_modules_remove_retired(&t->store, d);
}

bool publish_change(struct installer *in, struct profiles_edit edit, struct diag *d)
{
    struct lock lock;
    struct turn t;
    bool ok = install_enter_store(in, LOCK_SHARED, &lock, d) &&
              turn_end(&t, turn_begin(in, &t, d) && edit_profiles(&t, edit, d) && change(&t, d));
    lock_release(&lock);
    return ok;
}

static bool remove_prefixes(struct turn *t, nodes victims, struct diag *d)
{
    const char *text = profiles_text(&t->scratch, t->store.assumed);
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
        return write_profiles(t, text, d) && store_index(&t->store, change, d) &&
               (!t->layout.upstreams.n || update_all(t, d));
    /* Those that stay get their modules back. */
    struct diag ignored = {.arena = &t->scratch};
    t->leaving = t->layout.entries = (struct map){0};
    t->store.assumed = NULL;
    if (store_index(&t->store, change, &ignored) && update_stacks(t, true, NULL, &ignored))
        update_all(t, &ignored);
    return false;
}

static bool remove_modules(struct turn *t, nodes victims, struct diag *d)
{
    nodes changed = changed_installs(t, true);
    EACH (node, victims)
        PUSH(&t->scratch, changed, *node);
    return !changed.n ||
           (choose_settings(t, false, d) && update_stacks(t, true, NULL, d) &&
            update_modules(t, changed, d) &&
            (helpers_exist(&t->scratch, t->store.root) || modules_update_init(&t->layout, d)));
}

bool publish_removal(struct installer *in, nodes victims, struct profiles_edit edit, struct diag *d)
{
    struct turn t;
    bool ok = turn_begin(in, &t, d) && edit_profiles(&t, edit, d);
    t.leaving = nodes_by_hash(&t.scratch, victims);
    t.layout.settings = &in->config->modules;
    return turn_end(&t, ok && remove_modules(&t, victims, d) && remove_prefixes(&t, victims, d));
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
    const char *root = t->store.root, *path = root_path(a, root, ROOT_MODULE_SETTINGS),
               *text = profiles_text(a, t->store.assumed);
    bool known = modules_read_settings(a, root, &t->kept);
    t->layout.settings = stack_modules_settings(a, t->in->host, t->store.assumed);
    if (!known && !fs_is_absent(path))
        diag_warn(d, "%s was damaged, so the modules now follow this configuration", path);
    if (known && !t->layout.settings->given && !same_settings(a, &t->kept, t->layout.settings))
        diag_warn(d, "the modules had settings that this configuration lacks, and now have the "
                     "defaults; if they are in a stack file, name it with -f");
    t->update.rewrite_all = true;
    if (!mend_copies(t, d) || !write_profiles(t, text, d) || !update_stacks(t, true, NULL, d))
        return false;
    gather(t, NULL);
    *count = t->update.installs.n;
    warn_of_idle_pins(&t->layout, t->update.installs, d);
    return modules_update(&t->layout, &t->update, d) && write_settings_and_init(t, d) &&
           stack_modules_remove_retired(&t->store, d);
}

bool publish_all(struct installer *in, struct profiles_edit edit, size_t *count, struct diag *d)
{
    struct turn t;
    return turn_end(&t,
                    turn_begin(in, &t, d) && edit_profiles(&t, edit, d) && refresh(&t, count, d));
}

bool publish_settle(struct installer *in, struct diag *d)
{
    struct turn t;
    return fs_is_absent(root_path(in->arena, in->store->root, ROOT_SWITCH)) ||
           turn_end(&t, turn_begin(in, &t, d));
}
