#include "manage/rollback.h"

#include "export/view.h"
#include "modules/publish_change.h"
#include "profile/stack_settings.h"
#include "store/paths.h"
#include "store/profiles.h"

static const struct undoable *last_step(const struct profile *profile, bool upgrades_only)
{
    for (size_t i = profile->undoable.n; i-- > 0;)
        if (profile->undoable.at[i].is_upgrade || !upgrades_only)
            return &profile->undoable.at[i];
    return NULL;
}

static bool read_generation(struct store *store, const struct profile *profile, unsigned number,
                            struct generation **out, struct diag *d)
{
    const char *folder = root_path(store->arena, store->root, ROOT_GENERATIONS);
    if (generation_read(store->arena, folder, profile->id, number, out, d))
        return true;
    return diag_hint(d, "put it back from a backup; a rollback needs it");
}

static bool choose(struct store *store, const struct profiles *p, struct rollback *out,
                   struct diag *d)
{
    struct profile *only = NULL;
    unsigned latest = 0;
    if (out->stack && !profiles_need_stack(p, out->stack, &only, d))
        return false;
    profile_list among = only ? (profile_list){.at = &only, .n = 1} : p->all;
    EACH (each, among) {
        const struct undoable *step = last_step(*each, !only);
        latest = step && step->serial > latest ? step->serial : latest;
    }
    EACH (each, among) {
        const struct undoable *step = last_step(*each, !only);
        struct generation *generation = NULL;
        if (!step || step->serial != latest)
            continue;
        EACH (fresh, p->fresh) /* of a store that is yet to be migrated */
            if ((*fresh)->profile == (*each)->id && (*fresh)->number == step->number)
                generation = *fresh;
        if (!generation && !read_generation(store, *each, step->number, &generation, d))
            return false;
        PUSH(store->arena, out->undone, generation);
    }
    if (out->undone.n)
        return true;
    return only ? diag_fail(d, "the stack %s has no earlier generation to go back to", out->stack)
                : diag_fail(d, "there is no upgrade to roll back");
}

/* A root whose successor has since been given up does not come back. */
static strs returning(struct arena *a, const struct profile *profile, const struct generation *g)
{
    strs roots = {0};
    EACH (hash, g->removed) {
        const char *successor = replacements_find(g->replacements, *hash);
        if (!successor || roots_have(profile->roots, successor) ||
            profile->owner.kind == OWNER_STACK)
            PUSH(a, roots, *hash);
    }
    return roots;
}

static struct install_ref ref_in(install_refs list, const char *hash)
{
    EACH (each, list)
        if (str_eq(each->hash, hash))
            return *each;
    return (struct install_ref){hash, ""};
}

static bool plan(struct store *store, const struct profiles *p, struct rollback *out,
                 struct diag *d)
{
    struct arena *a = d->arena;
    struct map told = {0};
    strs gone = {0};
    bool any_relinked = false, of_stack = false;
    if (!choose(store, p, out, d))
        return false;
    EACH (g, out->undone) {
        strs roots = returning(a, p->all.at[(*g)->profile - 1], *g);
        of_stack |= (*g)->owner.kind == OWNER_STACK;
        EACH (hash, (*g)->relinked)
            any_relinked |= !store_present(store, *hash);
        EACH (each, (*g)->replacements) {
            if (map_add(a, &told, str_fmt(a, "%s %s", each->replaced, each->successor)))
                PUSH(a, out->replacements, *each);
            if (!store_get(store, each->replaced) && store_get(store, each->successor))
                strs_add_once(a, &gone, replacement_id(a, each, false));
        }
        EACH (hash, roots)
            if (!store_get(store, *hash))
                strs_add_once(a, &gone, install_ref_id(a, ref_in((*g)->went, *hash)));
    }
    if (!gone.n)
        return true;
    diag_fail(d, "the last %s cannot be rolled back, since what it replaced has been removed",
              out->stack ? "generation" : "upgrade");
    d->notes = gone;
    if (any_relinked)
        return diag_hint(
            d,
            "a relinked build cannot be made again, so install the builds that you want instead, by their specs or from a lock");
    diag_hint(d, "install %s again first; the names move back together or not at all",
              gone.n > 1 ? "these" : "it");
    return of_stack &&
           diag_hint(d, "`hpcpkg install -f FILE --locked --fresh` builds what a lock names");
}

bool rollback_plan(struct store *store, const char *stack, struct rollback *out, struct diag *d)
{
    const struct profiles *p;
    *out = (struct rollback){.stack = stack};
    return store_need_profiles(store, &p, d) && plan(store, p, out, d);
}

/* A stack gets its earlier configuration back, unless a later generation that stays has its own. */
static bool restore_owner(struct store *store, struct profile *profile, const struct generation *g,
                          replacements back, struct diag *d)
{
    struct owner *owner = &profile->owner;
    struct generation *before;
    if (owner->kind != OWNER_STACK)
        return true;
    if (last_step(profile, false)->number != g->number) {
        replacements all = replacements_then(store->arena, owner->ahead, back);
        owner->ahead = (replacements){.at = all.at, .n = all.n - back.n};
        return true;
    }
    if (!read_generation(store, profile, g->number - 1, &before, d))
        return false;
    before->owner.name = owner->name;
    stack_settings_keep_recipes(store->arena, &before->owner, owner);
    *owner = before->owner;
    return true;
}

static bool undo(struct store *store, struct profiles *p, const struct generation *g,
                 struct diag *d)
{
    struct arena *a = p->arena;
    struct profile *profile = p->all.at[g->profile - 1];
    replacements back = {0};
    EACH (each, g->replacements)
        PUSH(a, back,
             {each->name, each->successor, each->replaced, each->successor_version,
              each->replaced_version, 0, NULL});
    strs roots = hashes_with(a, hashes_without(a, roots_all(a, profile->roots), g->added),
                             returning(a, profile, g));
    if (!restore_owner(store, profile, g, back, d))
        return false;
    profile_advance(p, profile, roots, back, DEPARTURE_UNDONE)->undoes = g->number;
    profile_forbid_undo(profile, g->number);
    return true;
}

static bool apply(void *context, struct store *store, struct profiles *p, struct diag *d)
{
    const struct rollback *expected = context;
    struct rollback now = {.stack = expected->stack};
    if (!plan(store, p, &now, d))
        return false;
    if (now.undone.n != expected->undone.n ||
        now.undone.at[0]->command_run.serial != expected->undone.at[0]->command_run.serial)
        return diag_fail(d, "another upgrade or rollback has just ended; run this command again");
    EACH (g, now.undone)
        if (!undo(store, p, *g, d))
            return false;
    return true;
}

bool rollback_carry_out(struct publisher *pub, const struct rollback *plan, struct diag *d)
{
    struct rollback expected = *plan;
    if (!publish_change(pub, (struct profiles_edit){apply, &expected}, d))
        return false;
    views_catch_up(pub, (nodes){0}, d);
    return true;
}
