#include "store/migrate.h"

#include "profile/stack_settings.h"
#include "store/lifecycle.h"
#include "store/paths.h"
#include "store/root.h"
#include "util/atomic_files.h"
#include "util/fs.h"
#include "util/stored.h"
#include "util/tree.h"

#include <unistd.h>

#define WANTS "wants"
static const struct stored_format OLD_FORMAT = {1, true};

struct upgrade {
    double at;
    replacements replacements;
};

/* An install that takes no name, since the upgrade that made it is unfinished or was undone. */
struct held_back {
    const char *hash;
    bool rolled_back;
    const char *instead; /* what the rollback put back, or NULL */
};

/* A file in ROOT/wants, and the profile that it becomes. */
struct old_owner {
    struct profile *profile;
    strs installs, dropped;
    strs *roots; /* before each upgrade, and last as they are now */
};

struct migration {
    struct arena *arena;
    struct store *store;
    struct profiles *out;
    VEC(struct upgrade) upgrades; /* that were not rolled back, the oldest first */
    VEC(struct held_back) held_back;
    struct map next, holds;           /* by hash */
    VEC(struct old_owner) old_owners; /* by the id of their profiles */
};

static strs history_paths(struct arena *a, const char *root)
{
    return STRS(a, path_join(a, root, "upgrades.json"),
                path_join(a, root, "modules/upgrades.json"));
}

static void take_history(struct migration *m, const json_t *file)
{
    struct arena *a = m->arena;
    const json_t *done = json_object_get(file, "upgrades"),
                 *held_back = json_object_get(file, "held");
    for (size_t i = 0; i < json_array_size(done); i++) {
        const json_t *each = json_array_get(done, i);
        PUSH(a, m->upgrades,
             {json_number_value(json_object_get(each, "at")),
              replacements_from_json(a, json_object_get(each, "replacements"))});
        EACH (pair, m->upgrades.at[i].replacements) {
            map_put(a, &m->next, pair->replaced, pair->successor);
            map_put(a, &m->next, pair->successor, "");
        }
    }
    for (size_t i = 0; i < json_array_size(held_back); i++) {
        const json_t *each = json_array_get(held_back, i);
        PUSH(a, m->held_back,
             {str_or(json_get(a, each, "hash"), ""),
              json_is_true(json_object_get(each, "rolled_back")), json_get(a, each, "instead")});
    }
    EACH (each, m->held_back) {
        map_put(a, &m->holds, each->hash, each);
        if (each->instead)
            map_put(a, &m->next, each->hash, each->instead);
    }
}

static bool read_history(struct migration *m, const char *root, struct diag *d)
{
    strs paths = history_paths(m->arena, root), damaged = {0};
    EACH (path, paths) {
        json_t *file;
        enum stored found =
            stored_read(*path, OLD_FORMAT, &file, &(struct diag){.arena = m->arena});
        take_history(m, file);
        json_decref(file);
        if (found == STORED_OK)
            return true;
        if (found != STORED_ABSENT)
            PUSH(m->arena, damaged, *path);
    }
    if (!damaged.n)
        return true;
    diag_fail(d, "the history of upgrades is damaged, so nothing that rests on it is changed");
    return diag_hint(d, "restore %s from a backup; or remove %s, which forgets every upgrade",
                     damaged.at[0], strs_phrase(m->arena, damaged, "and", damaged.n));
}

/* The hash of the install that the earlier release had in force in place of this one, or NULL. */
static const char *successor_of(const struct migration *m, const char *hash)
{
    const char *last = NULL, *next = map_get(&m->next, hash);
    for (size_t i = 0; next && *next && !str_eq(next, hash) && i < m->next.n; i++) {
        if (!map_get(&m->holds, next) && store_get(m->store, next))
            last = next;
        next = map_get(&m->next, next);
    }
    return last;
}

static bool read_old_owner(struct migration *m, const char *path, struct diag *d)
{
    struct arena *a = m->arena;
    json_t *value;
    if (stored_read(path, OLD_FORMAT, &value, d) != STORED_OK)
        return diag_hint(d, "put it back from a backup; or delete it, and repeat the `install` or "
                            "`view` that wrote it");
    struct owner owner = owner_from_json(a, value);
    struct old_owner old_owner = {
        owner.kind ? profiles_get(m->out, owner) : profiles_requests(m->out),
        hashes_set(a, json_strs(a, json_object_get(value, "installs"))),
        hashes_set(a, json_strs(a, json_object_get(value, "dropped"))), NULL};
    json_decref(value);
    if (old_owner.profile->id > m->old_owners.n)
        PUSH(a, m->old_owners, {.profile = old_owner.profile});
    struct old_owner *known = &m->old_owners.at[old_owner.profile->id - 1];
    known->installs = hashes_with(a, known->installs, old_owner.installs);
    known->dropped = hashes_with(a, known->dropped, old_owner.dropped);
    if (owner.kind == OWNER_STACK)
        old_owner.profile->owner.settings_are_lost =
            !stack_settings_recover(a, &old_owner.profile->owner);
    return true;
}

static bool read_old_owners(struct migration *m, struct diag *d)
{
    const char *dir = path_join(m->arena, m->store->root, WANTS);
    strs names = {0};
    PUSH(m->arena, m->old_owners, {.profile = profiles_requests(m->out)});
    bool ok = fs_is_absent(dir) || fs_list(m->arena, dir, &names, d);
    EACH (name, names)
        if (**name != '.' && str_ends(*name, ".json"))
            ok = ok && read_old_owner(m, path_join(m->arena, dir, *name), d);
    return ok;
}

static bool lists(const struct old_owner *old_owner, const char *hash)
{
    return hashes_have(old_owner->installs, hash) || hashes_have(old_owner->dropped, hash);
}

/* The direct requests that have no file in ROOT/wants. `requested` in a record meant one, unless a
 * stack accounted for it. Whatever cannot be told is kept: an install whose record is damaged, and
 * in a store that has lost its generations, every install that no other needs. */
static strs unfiled_requests(struct migration *m)
{
    struct arena *a = m->arena;
    nodes installs = store_installs(m->store, NULL, true);
    bool records_say = root_is_of_first_format(a, m->store->root);
    struct map needed = {0};
    strs requested = {0};
    EACH (node, installs)
        EACH (edge, (*node)->deps)
            map_add(a, &needed, edge->node->hash);
    EACH (node, installs)
        if ((*node)->install.requested || (!records_say && !map_get(&needed, (*node)->hash)))
            PUSH(a, requested, (*node)->hash);
    EACH (bad_record, m->store->index.read.bad_records)
        PUSH(a, requested, str_dup(a, prefix_hash(bad_record->prefix)));
    requested = hashes_set(a, requested);
    EACH (old_owner, m->old_owners)
        if (old_owner->profile->owner.kind != OWNER_VIEW)
            requested = hashes_without(a, hashes_without(a, requested, old_owner->installs),
                                       old_owner->dropped);
    return requested;
}

/* The earlier release dropped a stack's old installs before it moved the names. */
static strs dropped_too_soon(const struct migration *m, const struct old_owner *old_owner)
{
    strs found = {0};
    EACH (hash, old_owner->profile->pending) {
        const struct node *coming = store_get(m->store, *hash);
        EACH (other, old_owner->dropped) {
            const struct node *old = store_get(m->store, *other);
            if (coming && old && str_eq(old->name, coming->name) && !successor_of(m, *other))
                PUSH(m->arena, found, *other);
        }
    }
    return found;
}

/* Gives the owner's present roots, and fills its profile's other lists. An owner that an upgrade
 * did not reach keeps the install that it had. */
static strs sort_out(const struct migration *m, const struct old_owner *old_owner, strs unfiled)
{
    struct arena *a = m->arena;
    struct profile *profile = old_owner->profile;
    strs all = hashes_with(a, old_owner->installs, unfiled), roots = {0}, former = {0};
    if (profile->owner.kind == OWNER_VIEW)
        return all;
    EACH (hash, all) {
        const char *successor = successor_of(m, *hash);
        const struct held_back *held_back = map_get(&m->holds, *hash);
        bool moved_on = successor && (lists(old_owner, successor) || hashes_have(unfiled, *hash) ||
                                      hashes_have(unfiled, successor));
        bool is_missing = profile->owner.kind == OWNER_STACK && !store_present(m->store, *hash);
        if (moved_on)
            PUSH(a, *(held_back ? &profile->undone : &former), *hash);
        if (!moved_on && (is_missing || (held_back && !held_back->rolled_back)))
            PUSH(a, profile->pending, *hash);
        else
            PUSH(a, roots, moved_on ? successor : *hash);
    }
    roots = hashes_with(a, hashes_set(a, roots), dropped_too_soon(m, old_owner));
    profile->former = hashes_with(a, former, old_owner->dropped);
    profile_forget(a, profile, roots);
    return roots;
}

/* Undoes the upgrades, the latest first, for an owner that they moved. */
static void trace_back(const struct migration *m, struct old_owner *old_owner, strs now)
{
    struct arena *a = m->arena;
    const struct profile *profile = old_owner->profile;
    old_owner->roots = NEW_N(a, strs, m->upgrades.n + 1);
    old_owner->roots[m->upgrades.n] = now;
    for (size_t i = m->upgrades.n; i-- > 0;) {
        strs came = {0}, went = {0}, after = old_owner->roots[i + 1];
        EACH (pair, m->upgrades.at[i].replacements)
            if (profile->owner.kind != OWNER_VIEW && hashes_have(after, pair->successor) &&
                (profile_had(profile, pair->replaced) || hashes_have(now, pair->replaced) ||
                 !store_present(m->store, pair->replaced))) {
                PUSH(a, came, pair->successor);
                PUSH(a, went, pair->replaced);
            }
        old_owner->roots[i] = hashes_with(a, hashes_without(a, after, came), went);
    }
}

static void advance(struct migration *m, struct profile *profile, strs roots, replacements list)
{
    struct generation *made = profile_advance(m->out, profile, roots, list, DEPARTURE_FORMER);
    describe_generation(m->store, profile, made);
    if (list.n)
        profile_allow_undo(m->out, profile, made);
}

/* Each owner gets the replacements below the roots that it gained, and the direct requests also
 * get those that are nobody's. */
static void replay_upgrade(struct migration *m, size_t i)
{
    struct arena *a = m->arena;
    struct map taken = {0};
    profiles_begin_command(m->out, m->upgrades.at[i].at, NULL, NULL);
    for (size_t k = m->old_owners.n; k-- > 0;) {
        const struct old_owner *old_owner = &m->old_owners.at[k];
        struct owner *owner = &old_owner->profile->owner;
        strs before = old_owner->roots[i], after = old_owner->roots[i + 1];
        struct reach gained = reach_of(m->store, hashes_without(a, after, before), true);
        replacements own = {0};
        bool is_ahead = false;
        EACH (pair, m->upgrades.at[i].replacements)
            if (map_get(&gained.hashes, pair->successor) ||
                (!k && !map_get(&taken, pair->replaced))) {
                PUSH(a, own, *pair);
                map_add(a, &taken, pair->replaced);
                is_ahead |= hashes_have(old_owner->installs, pair->replaced);
            }
        if (is_ahead && owner->kind == OWNER_STACK)
            owner->ahead = replacements_then(a, owner->ahead, own);
        if (own.n)
            advance(m, old_owner->profile, after, own);
    }
}

static void note_holds(struct migration *m)
{
    EACH (held_back, m->held_back) {
        struct note *note = profiles_edit_note(m->out, held_back->hash);
        note->successor = held_back->instead;
        if (!held_back->rolled_back)
            note->lifecycle = note->for_short_names = LIFECYCLE_PENDING;
    }
}

bool migrate_profiles(struct store *store, bool thorough, struct profiles *out, struct diag *d)
{
    struct migration m = {.arena = store->arena, .store = store, .out = out};
    *out = profiles_empty(m.arena);
    if ((thorough && !store_examine(store, d)) || !read_history(&m, store->root, d) ||
        !read_old_owners(&m, d))
        return false;
    strs unfiled = unfiled_requests(&m);
    EACH (old_owner, m.old_owners)
        trace_back(&m, old_owner,
                   sort_out(&m, old_owner, old_owner == m.old_owners.at ? unfiled : (strs){0}));
    struct profile *as_found = NEW_N(m.arena, struct profile, m.old_owners.n);
    profiles_begin_command(out, 0, NULL, NULL);
    for (size_t k = 0; k < m.old_owners.n; k++) {
        const struct old_owner *old_owner = &m.old_owners.at[k];
        as_found[k] = *old_owner->profile;
        if (k || old_owner->roots[0].n)
            advance(&m, old_owner->profile, old_owner->roots[0], (replacements){0});
    }
    for (size_t i = 0; i < m.upgrades.n; i++)
        replay_upgrade(&m, i);
    for (size_t k = 0; k < m.old_owners.n; k++) {
        struct profile *profile = m.old_owners.at[k].profile;
        profile->roots = roots_changed(m.arena, (struct roots){0},
                                       m.old_owners.at[k].roots[m.upgrades.n], (strs){0});
        profile->pending = as_found[k].pending;
        profile->former = as_found[k].former;
        profile->undone = as_found[k].undone;
    }
    note_holds(&m);
    return true;
}

void migrate_notes(struct store *store, const char *root, struct profiles *out)
{
    struct migration m = {.arena = store->arena, .store = store, .out = out};
    read_history(&m, root, &(struct diag){.arena = m.arena});
    EACH (upgrade, m.upgrades) {
        profiles_begin_command(out, upgrade->at, NULL, NULL);
        profile_advance(out, profiles_requests(out), (strs){0}, upgrade->replacements,
                        DEPARTURE_FORMER);
    }
    note_holds(&m);
    lifecycle_derive(store, out);
    EACH (held_back, m.held_back) {
        struct note *note = profiles_edit_note(out, held_back->hash);
        if (held_back->rolled_back)
            note->lifecycle = note->for_short_names = LIFECYCLE_ROLLED_BACK;
    }
}

/* A file that has no seal is somebody else's, and stays. */
static void remove_sealed(struct arena *a, strs paths)
{
    EACH (path, paths)
        if (fs_exists(*path) && str_starts(str_or(stored_seal_at(a, *path), ""), JSON_SEAL))
            unlink(*path);
}

bool migrate_begin(const struct store *store, struct diag *d)
{
    struct arena *a = store->arena;
    strs left = tree_glob(a, root_path(a, store->root, ROOT_GENERATIONS), "[0-9]*/[0-9]*.json");
    remove_sealed(a, left);
    return atomic_files_settle(store->root, root_path(a, store->root, ROOT_SWITCH), d);
}

void migrate_finish(const struct store *store)
{
    struct arena *a = store->arena;
    const char *old_owners = path_join(a, store->root, WANTS);
    strs paths = history_paths(a, store->root);
    if (fs_exists(old_owners))
        strs_extend(a, &paths, tree_glob(a, old_owners, "*.json"));
    remove_sealed(a, paths);
    if (fs_exists(old_owners))
        rmdir(old_owners);
}
