#include "store/profiles.h"

#include "store/lifecycle.h"
#include "store/migrate.h"
#include "store/paths.h"
#include "store/root.h"
#include "util/fs.h"
#include "util/stored.h"

#include <unistd.h>

strs store_profiles_paths(struct arena *a, const char *root)
{
    return STRS(a, root_path(a, root, ROOT_PROFILES), root_path(a, root, ROOT_PROFILES_COPY));
}

/* Until the format has been raised, whatever a killed migration wrote counts for nothing. */
static bool read_stored(struct arena *a, const char *root, struct root_lists *lists,
                        struct profiles *out, struct diag *d)
{
    *out = profiles_empty(a);
    return root_is_of_first_format(a, root) ||
           profiles_read(a, store_profiles_paths(a, root), lists, out, d);
}

static bool make_anew(const struct store *store, struct arena *a, bool thorough,
                      struct profiles *out, struct diag *d)
{
    const char *folder = root_path(a, store->root, ROOT_GENERATIONS);
    struct store afresh = store_reopen(store, a);
    afresh.as_recorded = true;
    bool ok = root_is_of_first_format(a, store->root) || fs_is_absent(folder)
                  ? migrate_profiles(&afresh, thorough, out, d)
                  : profiles_replay(a, folder, out, d);
    if (ok)
        lifecycle_derive(&afresh, out);
    store_close(&afresh);
    return ok;
}

static bool read_into(const struct store *store, struct arena *a, bool thorough,
                      struct profiles *out, struct diag *d)
{
    struct profiles since;
    *out = profiles_empty(a);
    if (!root_is_store(a, store->root))
        return true;
    if (!read_stored(a, store->root, &store->memory->lists, out, d))
        return false;
    if (out->seal)
        return true;
    bool ok = make_anew(store, a, thorough, out, d);
    /* Another command may have migrated the store meanwhile, and removed what this has read. */
    if (!read_stored(a, store->root, &store->memory->lists, &since, &(struct diag){.arena = a}) ||
        !since.seal)
        return ok;
    *out = since;
    diag_clear(d);
    return true;
}

bool store_read_profiles(struct store *store, struct profiles *out, struct diag *d)
{
    return read_into(store, store->arena, false, out, d);
}

const struct profiles *store_profiles(struct store *store)
{
    struct store_memory *memory = store->memory;
    if (store->assumed || store->profiles)
        return store->assumed ? store->assumed : store->profiles;
    const char *seal =
        stored_seal_at(store->arena, root_path(store->arena, store->root, ROOT_PROFILES));
    if (!memory->profiles || !str_eq(seal, memory->seal)) {
        struct profiles *read = NEW(memory->arena, struct profiles);
        memory->problem = (struct diag){.arena = memory->arena};
        if (!read_into(store, memory->arena, false, read, &memory->problem))
            *read = profiles_empty(memory->arena);
        memory->profiles = read;
        memory->seal = seal ? str_dup(memory->arena, seal) : NULL;
    }
    return store->profiles = memory->profiles;
}

bool store_need_profiles(struct store *store, const struct profiles **out, struct diag *d)
{
    const struct diag *problem = &store->memory->problem;
    *out = store_profiles(store);
    if (!problem->message)
        return true;
    diag_fail(d, "%s", problem->message);
    strs_extend(d->arena, &d->notes, problem->notes);
    strs_extend(d->arena, &d->hints, problem->hints);
    return false;
}

const struct profiles *store_upstream_profiles(struct store *store, const char *root)
{
    struct store_memory *memory = store->memory;
    struct arena *a = memory->arena;
    struct profiles *p = map_get(&memory->of_upstreams, root);
    if (p)
        return p;
    map_put(a, &memory->of_upstreams, str_dup(a, root), p = NEW(a, struct profiles));
    if (!read_stored(a, root, NULL, p, &(struct diag){.arena = a}) || p->seal)
        return p;
    struct store afresh = store_reopen(store, a);
    afresh.as_recorded = true;
    migrate_notes(&afresh, root, p);
    store_close(&afresh);
    return p;
}

generations store_history(struct store *store, const struct profiles *p, const struct profile *only,
                          strs *problems)
{
    struct arena *a = store->arena;
    const char *folder = root_path(a, store->root, ROOT_GENERATIONS);
    generations all = {0};
    EACH (each, p->fresh) /* of a store that is yet to be migrated */
        if (!only || only->id == (*each)->profile)
            PUSH(a, all, *each);
    EACH (each, p->all)
        for (unsigned i = 1; !p->fresh.n && (!only || only == *each) && i <= (*each)->number; i++) {
            struct diag why = {.arena = a};
            struct generation *read;
            if (generation_read(a, folder, (*each)->id, i, &read, &why))
                PUSH(a, all, read);
            else
                PUSH(a, *problems, why.message);
        }
    generations_sort(all);
    return all;
}

/* The lists that this command has read stay, since another command may be about to read them too.
 */
static void remove_old_lists(struct store *store, const struct profiles *p)
{
    struct arena *a = store->arena;
    const struct root_lists *lists = &store->memory->lists;
    struct map named = {0};
    strs files = {0};
    EACH (each, p->all)
        if (roots_file((*each)->roots))
            map_add(a, &named, roots_file((*each)->roots));
    fs_list(a, lists->folder, &files, &(struct diag){.arena = a});
    EACH (file, files)
        if (!map_get(&named, *file) && !map_get(&lists->by_digest, *file))
            unlink(path_join(a, lists->folder, *file));
}

bool store_write_generations(struct store *store, const struct profiles *p, struct diag *d)
{
    const char *folder = root_path(store->arena, store->root, ROOT_GENERATIONS);
    bool has_new_list = false;
    EACH (each, p->all) {
        const char *file = roots_file((*each)->roots);
        has_new_list |= file && !map_get(&store->memory->lists.by_digest, file);
        if (!roots_write(&store->memory->lists, (*each)->roots, d))
            return false;
    }
    if (has_new_list)
        remove_old_lists(store, p);
    EACH (each, p->fresh)
        if (!generation_write(folder, *each, d))
            return false;
    return !p->fresh.n || fs_flush(folder, d);
}

bool store_write_profiles(struct store *store, const char *text, struct diag *d)
{
    strs copies = store_profiles_paths(store->arena, store->root);
    return fs_replace_durably(copies.at[1], text, strlen(text), d) &&
           stored_write_text(copies.at[0], text, d);
}

static bool is_established(struct store *store)
{
    struct arena *a = store->arena;
    return !root_is_of_first_format(a, store->root) &&
           !fs_is_absent(root_path(a, store->root, ROOT_PROFILES));
}

/* Raising the format is the one step by which a store of the first format is migrated. */
static bool establish(struct store *store, struct diag *d)
{
    struct arena *a = store->arena;
    struct profiles p;
    if (is_established(store))
        return true;
    bool migrates = root_is_of_first_format(a, store->root);
    if (!read_into(store, a, true, &p, d) || (migrates && !migrate_begin(store, d)))
        return false;
    if (!store_write_generations(store, &p, d) ||
        !store_write_profiles(store, profiles_text(a, &p), d))
        return false;
    return !migrates || root_raise_format(a, store->root, d);
}

bool store_establish_profiles(struct store *store, struct lock store_lock, struct diag *d)
{
    struct lock modules = {.root = store->root, .name = "modules", .mode = LOCK_EXCLUSIVE};
    store_lock.mode = LOCK_EXCLUSIVE;
    bool ok = true;
    if (!is_established(store)) {
        if (root_is_of_first_format(store->arena, store->root))
            ok = lock_take(&store_lock, d);
        ok = ok && lock_take(&modules, d) && establish(store, d);
    }
    lock_release(&modules);
    lock_release(&store_lock);
    if (ok)
        migrate_finish(store);
    return ok;
}
