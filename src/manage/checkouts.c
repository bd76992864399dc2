#include "manage/checkouts.h"

#include "profile/repo_copy.h"
#include "profile/stack_settings.h"
#include "store/paths.h"
#include "store/profiles.h"

static const char *folder_of(const struct store *store)
{
    return root_path(store->arena, store->root, ROOT_GENERATIONS);
}

static struct lock lock_of(const struct store *store)
{
    return (struct lock){.root = store->root, .name = "checkouts", .mode = LOCK_EXCLUSIVE};
}

static bool copy_one(struct store *store, unsigned profile, const char *dir, struct diag *d)
{
    struct arena *a = store->arena;
    struct lock lock = lock_of(store);
    const char *link = repo_copy_link(a, folder_of(store), profile, dir),
               *copy = repo_copy_at(a, link);
    if (copy && repo_copy_matches(a, copy, dir) && repo_copy_matches(a, copy, copy))
        return true;
    bool ok = lock_take(&lock, d) && repo_copy_make(a, link, dir, d);
    lock_release(&lock);
    return ok;
}

bool checkouts_copy(struct store *store, unsigned profile, const struct owner *owner,
                    struct diag *d)
{
    strs dirs = stack_settings_repos(store->arena, owner);
    EACH (dir, dirs)
        if (!copy_one(store, profile, *dir, d))
            return false;
    return true;
}

/* A root that is yet to be migrated has no profiles on the disk, and is left as it is. */
void checkouts_refresh(struct store *store, const struct profile *stack, struct diag *d)
{
    struct arena *a = store->arena;
    strs dirs = store_is_writable(store) && store_profiles(store)->seal
                    ? stack_settings_repos(a, &stack->owner)
                    : (strs){0};
    EACH (dir, dirs) {
        struct diag why = {.arena = a};
        if (stack_still_has_repo(a, &stack->owner, *dir) && !copy_one(store, stack->id, *dir, &why))
            diag_warn(d, "the root's copy of %s is out of date: %s", *dir, diag_line(&why));
    }
}

static void add_links(struct store *store, unsigned profile, const struct owner *owner, strs *links)
{
    strs dirs = stack_settings_repos(store->arena, owner);
    EACH (dir, dirs)
        strs_add_once(store->arena, links,
                      repo_copy_link(store->arena, folder_of(store), profile, *dir));
}

/* False if a generation cannot be read, and what it needs is thus unknown. */
static bool add_links_of_rollbacks(struct store *store, const struct profile *stack, strs *links)
{
    struct arena *a = store->arena;
    const struct owner *later = &stack->owner;
    for (size_t i = stack->undoable.n; i-- > 0;) {
        struct generation *before;
        if (!generation_read(a, folder_of(store), stack->id, stack->undoable.at[i].number - 1,
                             &before, &(struct diag){.arena = a}))
            return false;
        stack_settings_keep_recipes(a, &before->owner, later);
        later = &before->owner;
        add_links(store, stack->id, later, links);
    }
    return true;
}

void checkouts_prune(struct store *store)
{
    struct diag ignored = {.arena = store->arena};
    struct lock lock = lock_of(store);
    struct profiles p;
    strs links = {0};
    bool known = store_read_profiles(store, &p, &ignored);
    profile_list stacks = known ? profiles_configured(store->arena, &p) : (profile_list){0};
    EACH (each, stacks) {
        add_links(store, (*each)->id, &(*each)->owner, &links);
        known = known && add_links_of_rollbacks(store, *each, &links);
    }
    if (known && lock_take(&lock, &ignored))
        repo_copies_keep_only(store->arena, folder_of(store), links);
    lock_release(&lock);
}
