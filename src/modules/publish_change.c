#include "modules/publish_change.h"

#include "graph/match.h"
#include "modules/init.h"
#include "modules/procedures.h"
#include "modules/stacks.h"
#include "modules/transaction.h"
#include "store/lasting.h"
#include "store/lifecycle.h"
#include "store/paths.h"
#include "store/profiles.h"
#include "store/record.h"
#include "store/views.h"
#include "util/fs.h"
#include "util/proc.h"
#include "util/stored.h"

#include <pwd.h>
#include <unistd.h>

static void begin_command(const struct publisher *pub, struct profiles *p)
{
    const struct passwd *account = getpwuid(getuid());
    profiles_begin_command(p, proc_date(),
                           account ? str_dup(p->arena, account->pw_name)
                                   : str_fmt(p->arena, "%u", getuid()),
                           pub->command);
}

/* From here on, the transaction's store answers as the new profiles have it. */
static bool edit_profiles(struct transaction *t, struct profiles_edit edit, struct diag *d)
{
    struct profiles *p = NEW(&t->scratch, struct profiles);
    if (!store_read_profiles(&t->store, p, d))
        return false;
    t->before = store_profiles(&t->store);
    if (p->flaw)
        diag_warn(d, "%s; it is made anew", p->flaw);
    begin_command(t->pub, p);
    if (!edit.apply(edit.context, &t->store, p, d))
        return false;
    views_follow_installs(&t->store, p);
    EACH (made, p->fresh) {
        describe_generation(&t->store, p->all.at[(*made)->profile - 1], *made);
        lasting_compare(&t->store, *made, d);
    }
    lifecycle_update(&t->store, p);
    t->store.assumed = p;
    return true;
}

static void add_differences(struct arena *a, strs x, strs y, strs *out)
{
    strs_extend(a, out, hashes_without(a, x, y));
    strs_extend(a, out, hashes_without(a, y, x));
}

/* The installs whose right to a short name has changed; and with `asked`, also those that an owner
 * has begun or ceased to ask for. */
static nodes changed_installs(struct transaction *t, bool asked)
{
    static const struct profile nobody;
    struct arena *a = &t->scratch;
    const struct profiles *p = t->store.assumed;
    strs hashes = {0};
    nodes found = {0};
    EACH (each, p->notes) {
        const struct note *was = profiles_note(t->before, (*each)->hash);
        if (was->for_short_names != (*each)->for_short_names || was->serial != (*each)->serial)
            PUSH(a, hashes, (*each)->hash);
    }
    for (size_t i = 0; asked && i < p->all.n; i++) {
        const struct profile *was = i < t->before->all.n ? t->before->all.at[i] : &nobody;
        add_differences(a, was->pending, p->all.at[i]->pending, &hashes);
        add_differences(a, was->former, p->all.at[i]->former, &hashes);
        add_differences(a, was->undone, p->all.at[i]->undone, &hashes);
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

/* What a stack keeps can change with no new generation, as when its lock file names what it has
 * replaced. */
static bool stack_has_moved(struct transaction *t, const struct profiles *p,
                            const struct profile *stack)
{
    const struct profile *was = profiles_find(t->before, stack->owner);
    return stack->serial == p->command_run.serial || !was ||
           !hashes_equal(was->former, stack->former) || !hashes_equal(was->undone, stack->undone);
}

static bool update_stacks(struct transaction *t, bool all, new_files *names, struct diag *d)
{
    const struct profiles *p = store_profiles(&t->store);
    profile_list stacks = profiles_named(&t->scratch, p);
    EACH (each, stacks)
        if ((all || stack_has_moved(t, p, *each) ||
             !modules_has_stack(&t->scratch, t->store.root, (*each)->owner.name)) &&
            !stack_modules_update(&t->store, t->pub->host, *each, &t->leaving, names, d))
            return false;
    return true;
}

/* Whether a named stack has come, gone or become the default, or lacks its modules. */
static bool stacks_have_changed(struct transaction *t)
{
    profile_list stacks = profiles_named(&t->scratch, t->store.assumed);
    bool changed = t->before->default_stack != t->store.assumed->default_stack ||
                   profiles_named(&t->scratch, t->before).n != stacks.n;
    EACH (each, stacks)
        changed |= !modules_has_stack(&t->scratch, t->store.root, (*each)->owner.name);
    return changed;
}

static bool write_profiles(struct transaction *t, const char *text, struct diag *d)
{
    const struct profiles *p = t->store.assumed;
    if (!p->flaw && str_eq(stored_seal_in(&t->scratch, text), p->seal))
        return true;
    return store_write_generations(&t->store, p, d) && store_write_profiles(&t->store, text, d);
}

/* Makes both copies hold the profiles as they were. */
static bool mend_copies(struct transaction *t, struct diag *d)
{
    struct arena *a = &t->scratch;
    strs copies = store_profiles_paths(a, t->store.root);
    const char *first = fs_read_or_null(a, copies.at[0]);
    if (first && str_eq(first, fs_read_or_null(a, copies.at[1])))
        return true;
    return store_write_generations(&t->store, t->before, d) &&
           store_write_profiles(&t->store, profiles_text(a, t->before), d);
}

static bool switch_names(struct transaction *t, struct new_contents moves, struct diag *d)
{
    struct arena *a = &t->scratch;
    const char *root = t->store.root, *text = profiles_text(a, t->store.assumed);
    strs copies = store_profiles_paths(a, root);
    if (!mend_copies(t, d))
        return false;
    EACH (path, copies)
        PUSH(a, moves.files, {*path, text});
    PUSH(a, moves.files,
         {root_path(a, root, ROOT_MODULE_SETTINGS), modules_settings_text(a, t->layout.settings)});
    return store_write_generations(&t->store, t->store.assumed, d) &&
           atomic_files_replace(root, root_path(a, root, ROOT_SWITCH), moves, d);
}

static void warn_of_pins_in_the_way(struct transaction *t, struct diag *d)
{
    EACH (made, t->store.assumed->fresh)
        EACH (each, (*made)->replacements) {
            const struct node *old = store_get(&t->store, each->replaced),
                              *successor = store_get(&t->store, each->successor);
            if (!old || !successor || !layout_pins_old(&t->layout, old, successor))
                continue;
            const char *text = str_fmt(
                d->arena, "`modules.defaults` keeps the name %s on %s, so it does not move to %s",
                old->name, node_id(&t->scratch, old), node_id(&t->scratch, successor));
            strs_add_once(d->arena, &d->warnings, text);
        }
}

/* Where roots are only added, each name may move by itself, and the profiles follow. */
static bool change(struct transaction *t, struct diag *d)
{
    struct arena *a = &t->scratch;
    const struct profiles *p = t->store.assumed;
    nodes changed = changed_installs(t, true);
    new_files of_root = {0};
    struct new_contents moves = {0};
    bool of_stacks = stacks_have_changed(t), touches_stack = false;
    EACH (made, p->fresh)
        touches_stack |= (*made)->owner.kind == OWNER_STACK;
    if (!lasting_update(&t->store, (struct lasting_update){.moves = &moves}, d))
        return false;
    if (!changed.n && !of_stacks && !touches_stack && !moves.links.n && !moves.files.n)
        return write_profiles(t, profiles_text(a, p), d);
    if (!transaction_choose_settings(t, true, d))
        return false;
    bool is_whole = t->update.rewrite_all || of_stacks || changed_installs(t, false).n;
    bool at_once = is_whole || p->is_unsettled || profiles_named(a, p).n;
    t->update.names = at_once ? &of_root : NULL;
    if (!update_stacks(t, t->update.rewrite_all, &moves.files, d) ||
        !(is_whole ? transaction_update_all(t, d) : transaction_update(t, changed, d)))
        return false;
    PUSH_ALL(a, moves.files, of_root);
    warn_of_pins_in_the_way(t, d);
    bool ok = moves.files.n || moves.links.n ? switch_names(t, moves, d)
                                             : write_profiles(t, profiles_text(a, p), d);
    return ok && transaction_write_settings(t, d) && stack_modules_remove_retired(&t->store, d);
}

bool publish_change(struct publisher *pub, struct profiles_edit edit, struct diag *d)
{
    struct transaction t;
    bool ok = transaction_enter(pub, &t, d) && edit_profiles(&t, edit, d) && change(&t, d);
    return transaction_end(&t, ok);
}

static bool remove_prefixes(struct transaction *t, nodes victims, struct diag *d)
{
    const char *text = profiles_text(&t->scratch, t->store.assumed);
    struct index_change change = {0};
    EACH (node, victims) {
        struct arena scratch = {0};
        bool removed = record_discard(&scratch, (*node)->install.prefix, d);
        arena_free(&scratch);
        if (!removed)
            break;
        PUSH(&t->scratch, change.gone, (*node)->hash);
    }
    if (change.gone.n == victims.n) /* and what only they borrowed loses its module */
        return write_profiles(t, text, d) && store_index(&t->store, change, d) &&
               lasting_update(&t->store, (struct lasting_update){.leaving = victims}, d) &&
               (!t->layout.upstreams.n || transaction_update_all(t, d));
    /* Those that stay get their modules back. */
    struct diag ignored = {.arena = &t->scratch};
    t->leaving = t->layout.entries = (struct map){0};
    t->store.assumed = NULL;
    if (store_index(&t->store, change, &ignored) &&
        lasting_update(&t->store, (struct lasting_update){.all = true}, &ignored) &&
        update_stacks(t, true, NULL, &ignored))
        transaction_update_all(t, &ignored);
    return false;
}

static bool remove_modules(struct transaction *t, nodes victims, struct diag *d)
{
    nodes changed = changed_installs(t, true);
    PUSH_ALL(&t->scratch, changed, victims);
    if (!changed.n)
        return true;
    if (!transaction_choose_settings(t, false, d) || !update_stacks(t, true, NULL, d) ||
        !transaction_update(t, changed, d))
        return false;
    /* The procedures go with the last module, and init.sh with them. */
    return procedures_exist(&t->scratch, t->store.root) || modules_update_init(&t->layout, d);
}

bool publish_removal(struct publisher *pub, nodes victims, struct profiles_edit edit,
                     struct diag *d)
{
    struct transaction t;
    bool ok = transaction_begin(pub, &t, d) && edit_profiles(&t, edit, d);
    t.leaving = nodes_by_hash(&t.scratch, victims);
    t.layout.settings = &pub->host->config->modules;
    if (ok) /* on a full disk this fails, and remove_prefixes then does it once there is room */
        lasting_update(&t.store, (struct lasting_update){.leaving = victims},
                       &(struct diag){.arena = &t.scratch});
    return transaction_end(&t,
                           ok && remove_modules(&t, victims, d) && remove_prefixes(&t, victims, d));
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
            diag_warn(d, "%s: no install fits the default `%s`", loc_text(a, pin->loc),
                      spec_text(a, &pin->spec));
    }
}

static bool refresh(struct transaction *t, size_t *count, struct diag *d)
{
    struct arena *a = &t->scratch;
    const char *root = t->store.root, *path = root_path(a, root, ROOT_MODULE_SETTINGS),
               *text = profiles_text(a, t->store.assumed);
    bool known = modules_read_settings(a, root, &t->kept);
    t->layout.settings = stack_modules_settings(a, t->pub->host, t->store.assumed);
    if (!known && !fs_is_absent(path))
        diag_warn(d, "%s was damaged, so the modules now follow this configuration", path);
    if (known && !t->layout.settings->given &&
        !module_settings_same(a, &t->kept, t->layout.settings))
        diag_warn(d, "the modules had settings that this configuration lacks, and now have the "
                     "defaults; if they are in a stack file, name it with -f");
    t->update.rewrite_all = true;
    if (!mend_copies(t, d) || !write_profiles(t, text, d) || !update_stacks(t, true, NULL, d) ||
        !lasting_update(&t->store, (struct lasting_update){.all = true}, d))
        return false;
    transaction_gather(t, NULL);
    *count = t->update.installs.n;
    warn_of_idle_pins(&t->layout, t->update.installs, d);
    return modules_update(&t->layout, &t->update, d) && transaction_write_settings(t, d) &&
           stack_modules_remove_retired(&t->store, d);
}

bool publish_all(struct publisher *pub, struct profiles_edit edit, size_t *count, struct diag *d)
{
    struct transaction t;
    bool ok = transaction_begin(pub, &t, d) && edit_profiles(&t, edit, d) && refresh(&t, count, d);
    return transaction_end(&t, ok);
}

bool publish_lasting(struct publisher *pub, struct diag *d)
{
    const struct profiles *p;
    struct transaction t;
    bool ok = transaction_enter(pub, &t, d) && store_need_profiles(&t.store, &p, d) &&
              lasting_update(&t.store, (struct lasting_update){.all = true}, d);
    return transaction_end(&t, ok);
}
