#include "store/tenure.h"

#include "store/wanted.h"

static const struct profiles *profiles_for(struct store *store, const struct node *install)
{
    const struct profiles *own = wanted_profiles(store);
    return !install->install.upstream || profiles_note(own, install->hash)->successor
               ? own
               : wanted_in_upstream(store, install->install.upstream);
}

enum tenure tenure_of(struct store *store, const struct node *install)
{
    return profiles_note(profiles_for(store, install), install->hash)->tenure;
}

/* What an upstream keeps from its users' sight is for this root's owners to show or not. */
enum tenure tenure_claim(struct store *store, const struct node *install)
{
    if (profiles_note(wanted_profiles(store), install->hash)->claim == TENURE_UNSEEN)
        return TENURE_UNSEEN;
    enum tenure claim = profiles_note(profiles_for(store, install), install->hash)->claim;
    return claim == TENURE_UNSEEN ? TENURE_REPLACED : claim;
}

static const struct node *heir_in(struct store *store, const struct profiles *p, const char *hash)
{
    const char *next = profiles_note(p, hash)->successor;
    for (size_t i = 0; next && !str_eq(next, hash) && i < p->notes.n; i++) {
        const struct note *note = profiles_note(p, next);
        if (note->tenure == TENURE_CURRENT && store_get(store, next))
            return store_get(store, next);
        next = note->successor;
    }
    return NULL;
}

const struct node *tenure_heir(struct store *store, const struct node *install)
{
    return heir_in(store, profiles_for(store, install), install->hash);
}

const struct node *tenure_successor(struct store *store, const struct node *install)
{
    return tenure_of(store, install) == TENURE_CURRENT ? NULL : tenure_heir(store, install);
}

double tenure_seniority(struct store *store, const struct node *install, unsigned *serial)
{
    const struct note *note = profiles_note(profiles_for(store, install), install->hash);
    *serial = note->serial;
    return note->since > 0 && note->since < install->install.installed_at
               ? note->since
               : install->install.installed_at;
}

struct replacement tenure_replacement(struct store *store, const struct node *old,
                                      const struct node *successor)
{
    return (struct replacement){.name = successor->name,
                                .replaced = old->hash,
                                .successor = successor->hash,
                                .replaced_version = old->version.text,
                                .successor_version = successor->version.text,
                                .since = tenure_seniority(store, old, &(unsigned){0})};
}

static unsigned rank(struct store *store, const struct node *install, tenure_measure *measure)
{
    return 2 * measure(store, install) + (install->install.upstream != NULL);
}

nodes tenure_best(struct store *store, nodes installs, tenure_measure *measure)
{
    struct map best = {0};
    nodes kept = {0};
    if (installs.n < 2)
        return installs;
    EACH (node, installs) {
        const struct node *known = map_get(&best, (*node)->name);
        if (!known || rank(store, *node, measure) < rank(store, known, measure))
            map_put(store->arena, &best, (*node)->name, *node);
    }
    EACH (node, installs)
        if (rank(store, *node, measure) == rank(store, map_get(&best, (*node)->name), measure))
            PUSH(store->arena, kept, *node);
    return kept;
}

static void extend(struct store *store, struct reach *reach, const char *hash, bool tools)
{
    const struct node *node =
        map_add(store->arena, &reach->hashes, hash) ? store_present(store, hash) : NULL;
    if (!node || node->external)
        return;
    EACH (edge, node->deps)
        extend(store, reach, edge->node->hash, tools);
    for (size_t i = 0; tools && i < node->built_with.n; i++)
        extend(store, reach, node->built_with.at[i].node->hash, tools);
    PUSH(store->arena, reach->installs, node);
}

static void extend_by_each(struct store *store, struct reach *reach, strs hashes, bool tools)
{
    EACH (hash, hashes)
        extend(store, reach, *hash, tools);
}

struct reach tenure_reach(struct store *store, strs hashes, bool tools)
{
    struct reach reach = {0};
    extend_by_each(store, &reach, hashes, tools);
    return reach;
}

struct tenures tenures_of(struct store *store, profile_list owners)
{
    struct tenures t = {0};
    EACH (each, owners) {
        extend_by_each(store, &t.now, roots_all(store->arena, (*each)->roots), false);
        if ((*each)->owner.kind == OWNER_VIEW)
            extend_by_each(store, &t.now, (*each)->pending, false);
        extend_by_each(store, &t.former, (*each)->former, false);
        extend_by_each(store, &t.undone, (*each)->undone, false);
    }
    return t;
}

enum tenure tenures_get(const struct tenures *t, const char *hash)
{
    return map_get(&t->now.hashes, hash)      ? TENURE_CURRENT
           : map_get(&t->former.hashes, hash) ? TENURE_REPLACED
           : map_get(&t->undone.hashes, hash) ? TENURE_ROLLED_BACK
                                              : TENURE_UNSEEN;
}

static void add_notes(struct profiles *p, nodes installs)
{
    EACH (node, installs)
        profiles_edit_note(p, (*node)->hash);
}

/* An install that no generation reaches, such as a build tool, is replaced only while it has an
 * heir. The later notes are the later in a line, and so are settled first. */
static void derive_tenures(struct store *store, struct profiles *p)
{
    struct tenures all = tenures_of(store, p->all);
    VEC(struct note *) unreached = {0};
    add_notes(p, all.former.installs);
    add_notes(p, all.undone.installs);
    EACH (each, p->notes) {
        struct note *note = *each;
        enum tenure tenure = tenures_get(&all, note->hash);
        if (note->tenure == TENURE_PENDING && tenure != TENURE_CURRENT)
            continue;
        note->tenure = tenure != TENURE_UNSEEN ? tenure
                       : note->successor       ? TENURE_REPLACED
                                               : TENURE_CURRENT;
        if (tenure == TENURE_UNSEEN && note->successor)
            PUSH(store->arena, unreached, note);
    }
    for (size_t i = unreached.n; i-- > 0;)
        if (!heir_in(store, p, unreached.at[i]->hash))
            unreached.at[i]->tenure = TENURE_CURRENT;
}

/* What was out of sight stays so until an owner in view has a use for it. */
static void derive_claims(struct store *store, struct profiles *p)
{
    struct arena *a = store->arena;
    struct reach seen = {0}, apart = {0};
    profile_list sharing = {0};
    EACH (each, p->all)
        if (profile_shares_names(p, *each))
            PUSH(a, sharing, *each);
        else if ((*each)->owner.kind == OWNER_STACK)
            extend_by_each(store, &apart, profile_everything(a, *each), true);
    add_notes(p, apart.installs);
    struct tenures shared = tenures_of(store, sharing);
    EACH (each, sharing)
        extend_by_each(store, &seen,
                       hashes_without(a, profile_everything(a, *each), (*each)->pending), true);
    EACH (each, p->notes) {
        struct note *note = *each;
        enum tenure claim = tenures_get(&shared, note->hash);
        bool is_unseen = !map_get(&seen.hashes, note->hash) &&
                         (note->claim == TENURE_UNSEEN || map_get(&apart.hashes, note->hash));
        if (is_unseen)
            note->claim = TENURE_UNSEEN;
        else if (note->tenure == TENURE_PENDING)
            note->claim = TENURE_PENDING;
        else if (claim != TENURE_UNSEEN)
            note->claim = claim;
        else
            note->claim = heir_in(store, p, note->hash) ? TENURE_REPLACED : TENURE_CURRENT;
    }
}

static bool all_is_plain(const struct profiles *p)
{
    EACH (each, p->all)
        if ((*each)->former.n || (*each)->undone.n ||
            ((*each)->owner.kind == OWNER_STACK && !profile_shares_names(p, *each)))
            return false;
    return !p->notes.n;
}

void tenure_derive(struct store *store, struct profiles *p)
{
    if (all_is_plain(p))
        return;
    derive_tenures(store, p);
    derive_claims(store, p);
}

static void bring_into_force(struct store *store, struct profiles *p, strs roots)
{
    struct reach needed = tenure_reach(store, roots, false),
                 used = tenure_reach(store, roots, true);
    EACH (node, used.installs) {
        struct note *note = map_get(&p->notes_by_hash, (*node)->hash);
        if (note && map_get(&needed.hashes, note->hash))
            note->tenure = note->claim = TENURE_CURRENT;
        else if (note && note->claim == TENURE_UNSEEN)
            p->is_unsettled = true;
    }
}

void tenure_settle(struct store *store, struct profiles *p)
{
    EACH (made, p->fresh)
        if (!p->is_unsettled && p->notes.n)
            bring_into_force(store, p, (*made)->added);
    if (p->is_unsettled)
        tenure_derive(store, p);
}

static void mention_rest(struct arena *a, nodes installs, struct map *told, mentions *out)
{
    EACH (node, installs)
        if (map_add(a, told, (*node)->hash))
            PUSH(a, *out, {(*node)->hash, node_label(a, *node)});
}

static nodes present_among(struct store *store, strs hashes)
{
    nodes found = {0};
    EACH (hash, hashes)
        if (store_present(store, *hash))
            PUSH(store->arena, found, store_present(store, *hash));
    return found;
}

/* The direct requests may be too many to walk, so of their dependencies only those that are
 * replaced are told. */
void tenure_describe(struct store *store, const struct profile *profile, struct generation *made)
{
    struct arena *a = store->arena;
    struct reach before = {.installs = present_among(store, made->removed)},
                 after = {.installs = present_among(store, made->added)};
    if (profile->owner.kind != OWNER_REQUEST) {
        strs earlier = hashes_with(a, hashes_without(a, roots_all(a, profile->roots), made->added),
                                   made->removed);
        before = tenure_reach(store, earlier, false);
        after = tenure_reach(store, roots_all(a, profile->roots), false);
    }
    mention_rest(a, before.installs, &after.hashes, &made->went);
    mention_rest(a, after.installs, &before.hashes, &made->came);
    EACH (each, made->replacements) {
        if (map_add(a, &after.hashes, each->replaced))
            PUSH(a, made->went,
                 {each->replaced, str_fmt(a, "%s@%s", each->name, each->replaced_version)});
        if (map_add(a, &before.hashes, each->successor))
            PUSH(a, made->came,
                 {each->successor, str_fmt(a, "%s@%s", each->name, each->successor_version)});
    }
}
