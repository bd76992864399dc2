#include "manage/upkeep.h"

#include "audit/audit.h"
#include "export/view.h"
#include "host/place.h"
#include "modules/files.h"
#include "modules/publish_change.h"
#include "profile/stack_settings.h"
#include "relink/stale.h"
#include "store/manifest.h"
#include "store/paths.h"
#include "store/profiles.h"
#include "store/record.h"
#include "store/root.h"
#include "util/fs.h"

/* The copy lasts as long as `d`, and not only as long as what the index has read. */
static void copy_problem(const struct diag *problem, struct diag *d)
{
    diag_fail(d, "%s", problem->message);
    EACH (hint, problem->hints)
        diag_hint(d, "%s", *hint);
}

bool upkeep_trust_records(struct store *store, nodes leaving, struct diag *d)
{
    struct map excused = {0};
    strs others = {0};
    bool ok = store_examine(store, d);
    EACH (node, leaving)
        map_add(store->arena, &excused, (*node)->install.prefix);
    EACH (bad_record, store->index.read.bad_records) {
        if (map_get(&excused, bad_record->prefix))
            continue;
        if (ok)
            copy_problem(&bad_record->why, d);
        else
            PUSH(d->arena, others, str_dup(d->arena, bad_record->why.message));
        ok = false;
    }
    strs_extend(d->arena, &d->notes, others);
    if (!ok)
        diag_note(d, "nothing was changed, since the records say what each install needs");
    return ok;
}

bool upkeep_mend_index(struct store *store, struct diag *d)
{
    const char *problem = store->index.read.file_problem.message;
    if (problem)
        diag_warn(d, "%s; it is made anew", problem);
    store->index.ignored |= problem != NULL;
    return store_index(store, (struct index_change){0}, d);
}

/* A stack whose file was named gets that file's module settings for good. */
static bool keep_stack_modules(void *context, struct store *store, struct profiles *p,
                               struct diag *d)
{
    const struct config *config = ((const struct publisher *)context)->host->config;
    struct profile *stack =
        config->stack.document ? profiles_find(p, stack_owner(p->arena, config)) : NULL;
    const char *settings =
        stack ? stack_settings_with_modules(p->arena, &stack->owner, config) : NULL;
    (void)store;
    (void)d;
    if (stack && profile_is_live(stack) && !str_eq(settings, stack->owner.settings)) {
        stack->owner.settings = settings;
        profile_allow_undo(
            p, stack,
            profile_change(p, stack, (strs){0}, (strs){0}, (replacements){0}, DEPARTURE_FORMER));
    }
    p->is_unsettled = true;
    return true;
}

bool upkeep_reindex(struct publisher *pub, size_t *count, struct diag *d)
{
    struct lock lock;
    if (!root_is_store(pub->arena, pub->store->root))
        return true;
    bool ok = publisher_enter(pub, LOCK_EXCLUSIVE, &lock, d) &&
              upkeep_trust_records(pub->store, (nodes){0}, d);
    pub->store->index.ignored = true;
    ok = ok && upkeep_mend_index(pub->store, d) &&
         publish_all(pub, (struct profiles_edit){keep_stack_modules, pub}, count, d);
    lock_release(&lock);
    return ok;
}

bool upkeep_refresh(struct publisher *pub, size_t *count, struct diag *d)
{
    if (!root_is_store(pub->arena, pub->store->root))
        return true;
    pub->store->index.thorough = true;
    if (!publisher_prepare(pub, d) || !store_index(pub->store, (struct index_change){0}, d) ||
        !publish_all(pub, (struct profiles_edit){keep_stack_modules, pub}, count, d))
        return false;
    views_catch_up(pub, (nodes){0}, d);
    return true;
}

static void verify_profiles(struct store *store, damages *found)
{
    struct arena *a = store->arena;
    struct diag d = {.arena = a};
    struct profiles p;
    strs copies = store_profiles_paths(a, store->root);
    if (!store_read_profiles(store, &p, &d)) {
        PUSH(a, *found, d);
        return;
    }
    for (size_t i = 0; p.seal && i < copies.n; i++)
        if (!profiles_read(a, STRS(a, copies.at[i]), &store->memory->lists, &(struct profiles){0},
                           &d)) {
            diag_clear(&d);
            diag_fail(&d, "%s is damaged, and its copy stands in for it", copies.at[i]);
            diag_hint(&d, "`hpcpkg module refresh` mends it");
            PUSH(a, *found, d);
        }
    strs problems = {0};
    store_history(store, &p, NULL, &problems);
    EACH (problem, problems) {
        d = (struct diag){.arena = a};
        diag_fail(&d, "%s", *problem);
        diag_hint(&d, "put it back from a backup; only `history` and `rollback` need it");
        PUSH(a, *found, d);
    }
}

damages upkeep_verify_store(struct store *store)
{
    struct arena *a = store->arena;
    const struct index_reading *read = &store->index.read;
    const char *settings = root_path(a, store->root, ROOT_MODULE_SETTINGS);
    struct diag d = {.arena = a};
    damages found = {0};
    if (!root_is_store(a, store->root))
        return found;
    if (!store_examine(store, &d))
        PUSH(a, found, d);
    if (read->file_problem.message) {
        copy_problem(&read->file_problem, &d);
        PUSH(a, found, d);
    }
    EACH (bad_record, read->bad_records) {
        copy_problem(&bad_record->why, &d);
        if (!bad_record->listed)
            PUSH(a, found, d);
    }
    if (!fs_is_absent(settings) &&
        !modules_read_settings(a, store->root, &(struct module_settings){0})) {
        diag_fail(&d, "%s is damaged", settings);
        diag_hint(&d, "`hpcpkg module refresh` makes it anew");
        PUSH(a, found, d);
    }
    verify_profiles(store, &found);
    return found;
}

/* The first line is the same whatever is gone, and the others name the installs among it. */
static strs losses(struct arena *a, struct store *store, const struct node *install)
{
    strs lines = STRS(a, "something that it needs is gone");
    strs_extend(a, &lines, store_lost(store, install));
    return lines;
}

/* A copy of the host's may find its libraries by what its recipe sets. */
static const struct node *place_external(struct remake *r, const struct node *node,
                                         const struct node *was)
{
    if (!was->external)
        return node;
    struct node *copy = node_copy(r->arena, node);
    place_node(r->arena, r->context, copy, &(struct diag){.arena = r->arena});
    return copy;
}

/* What Python leaves beside a module when somebody who may write there imports it. */
static bool is_bytecode(struct arena *a, const char *path)
{
    const char *dir = path_dir(a, path), *name = path_base(path);
    if (str_eq(name, "__pycache__"))
        return fs_is_dir(path);
    return str_ends(dir, "/__pycache__") && str_ends(name, ".pyc") &&
           fs_exists(str_fmt(a, "%s/%.*s.py", path_dir(a, dir), (int)strcspn(name, "."), name));
}

strs upkeep_verify(struct arena *a, struct host *host, struct store *store,
                   const struct node *install)
{
    static const struct recipe nothing;
    struct diag d = {.arena = a};
    strs faults = {0};
    struct record record;
    enum prefix_state state =
        record_look(a, &store->memory->records, install->install.prefix, &record, &d);
    if (state == PREFIX_VACANT)
        return STRS(a, "its prefix or its record is gone");
    if (state != PREFIX_INSTALLED)
        return STRS(a, str_fmt(a, "%s; %s", d.message, strs_join(a, d.hints, "; ")));
    if (!store_get(store, install->hash))
        faults = losses(a, store, install);
    if (place_shows_false_label(host, install))
        PUSH(a, faults,
             "its record.json does not match its hash; uninstall it, and install it again");
    file_faults changes = {0};
    if (!manifest_compare(a, install->install.prefix, &changes, &d))
        PUSH(a, faults, d.message);
    strs strays = {0};
    EACH (change, changes) {
        if (change->kind != FILE_STRAY)
            PUSH(a, faults, file_fault_text(a, *change));
        else if (!is_bytecode(a, path_join(a, install->install.prefix, change->path)))
            PUSH(a, strays, file_fault_text(a, *change));
    }
    strs_extend(a, &faults, strays);
    strs stale = stale_files(a, install, str_or(install->install.upstream, store->root));
    EACH (file, stale)
        PUSH(a, faults,
             str_fmt(a,
                     "%s was copied with a path that the compiler had split; build it from source",
                     *file));
    /* Where several roots have a dependency, only the record says which copy was linked. */
    struct remake placing = {.arena = a, .edit = place_external, .context = host};
    struct node *audited =
        node_copy(a, remake_node(&placing, store->upstreams.found.n ? record.node : install));
    audited->install.prefix = install->install.prefix;
    const struct recipe *kept = place_kept_recipe(a, install);
    audited->today.recipe = kept ? kept : &nothing;
    if (!audit_install(audited, str_or(install->install.upstream, store->root), &d))
        strs_extend(a, &faults, d.notes.n ? d.notes : STRS(a, d.message));
    return faults;
}
