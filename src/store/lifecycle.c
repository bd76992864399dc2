#include "store/lifecycle.h"

#include "store/profiles.h"

static const struct profiles *profiles_for(struct store *store, const struct node *install)
{
    const struct profiles *own = store_profiles(store);
    return !install->install.upstream || profiles_note(own, install->hash)->successor
               ? own
               : store_upstream_profiles(store, install->install.upstream);
}

enum lifecycle lifecycle_of(struct store *store, const struct node *install)
{
    return profiles_note(profiles_for(store, install), install->hash)->lifecycle;
}

/* An install that takes no short name in its upstream counts here as replaced, unless this root's
 * owners hide it too. */
enum lifecycle lifecycle_for_short_names(struct store *store, const struct node *install)
{
    if (profiles_note(store_profiles(store), install->hash)->for_short_names == LIFECYCLE_UNSEEN)
        return LIFECYCLE_UNSEEN;
    enum lifecycle for_short_names =
        profiles_note(profiles_for(store, install), install->hash)->for_short_names;
    return for_short_names == LIFECYCLE_UNSEEN ? LIFECYCLE_REPLACED : for_short_names;
}

static const struct node *successor_in(struct store *store, const struct profiles *p,
                                       const char *hash)
{
    const char *next = profiles_note(p, hash)->successor;
    for (size_t i = 0; next && !str_eq(next, hash) && i < p->notes.n; i++) {
        const struct note *note = profiles_note(p, next);
        if (note->lifecycle == LIFECYCLE_IN_FORCE && store_get(store, next))
            return store_get(store, next);
        next = note->successor;
    }
    return NULL;
}

const struct node *lifecycle_any_successor(struct store *store, const struct node *install)
{
    return successor_in(store, profiles_for(store, install), install->hash);
}

const struct node *lifecycle_successor(struct store *store, const struct node *install)
{
    return lifecycle_of(store, install) == LIFECYCLE_IN_FORCE
               ? NULL
               : lifecycle_any_successor(store, install);
}

double lifecycle_since(struct store *store, const struct node *install, unsigned *serial)
{
    const struct note *note = profiles_note(profiles_for(store, install), install->hash);
    *serial = note->serial;
    return note->since > 0 && note->since < install->install.installed_at
               ? note->since
               : install->install.installed_at;
}

struct replacement replacement_of(struct store *store, const struct node *old,
                                  const struct node *successor)
{
    return (struct replacement){.name = successor->name,
                                .replaced = old->hash,
                                .successor = successor->hash,
                                .replaced_version = old->version.text,
                                .successor_version = successor->version.text,
                                .since = lifecycle_since(store, old, &(unsigned){0})};
}

static unsigned rank(struct store *store, const struct node *install, lifecycle_measure *measure)
{
    return 2 * measure(store, install) + (install->install.upstream != NULL);
}

nodes lifecycle_best(struct store *store, nodes installs, lifecycle_measure *measure)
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

struct reach reach_of(struct store *store, strs hashes, bool tools)
{
    struct reach reach = {0};
    extend_by_each(store, &reach, hashes, tools);
    return reach;
}

struct lifecycles lifecycles_of(struct store *store, profile_list owners)
{
    struct lifecycles t = {0};
    EACH (each, owners) {
        extend_by_each(store, &t.now, roots_all(store->arena, (*each)->roots), false);
        if ((*each)->owner.kind == OWNER_VIEW)
            extend_by_each(store, &t.now, (*each)->pending, false);
        extend_by_each(store, &t.former, (*each)->former, false);
        extend_by_each(store, &t.undone, (*each)->undone, false);
    }
    return t;
}

enum lifecycle lifecycles_get(const struct lifecycles *lifecycles, const char *hash)
{
    return map_get(&lifecycles->now.hashes, hash)      ? LIFECYCLE_IN_FORCE
           : map_get(&lifecycles->former.hashes, hash) ? LIFECYCLE_REPLACED
           : map_get(&lifecycles->undone.hashes, hash) ? LIFECYCLE_ROLLED_BACK
                                                       : LIFECYCLE_UNSEEN;
}

static void add_notes(struct profiles *p, nodes installs)
{
    EACH (node, installs)
        profiles_edit_note(p, (*node)->hash);
}

/* An install that no generation reaches, such as a build tool, is replaced only while it has a
 * successor in force. The later notes are the later in a line, and so are settled first. */
static void derive_lifecycles(struct store *store, struct profiles *p)
{
    struct lifecycles all = lifecycles_of(store, p->all);
    VEC(struct note *) unreached = {0};
    add_notes(p, all.former.installs);
    add_notes(p, all.undone.installs);
    EACH (each, p->notes) {
        struct note *note = *each;
        enum lifecycle lifecycle = lifecycles_get(&all, note->hash);
        if (note->lifecycle == LIFECYCLE_PENDING && lifecycle != LIFECYCLE_IN_FORCE)
            continue;
        note->lifecycle = lifecycle != LIFECYCLE_UNSEEN ? lifecycle
                          : note->successor             ? LIFECYCLE_REPLACED
                                                        : LIFECYCLE_IN_FORCE;
        if (lifecycle == LIFECYCLE_UNSEEN && note->successor)
            PUSH(store->arena, unreached, note);
    }
    for (size_t i = unreached.n; i-- > 0;)
        if (!successor_in(store, p, unreached.at[i]->hash))
            unreached.at[i]->lifecycle = LIFECYCLE_IN_FORCE;
}

/* An install that was LIFECYCLE_UNSEEN stays so until an owner that shares the short names has a
 * use for it. */
static void derive_for_short_names(struct store *store, struct profiles *p)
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
    struct lifecycles shared = lifecycles_of(store, sharing);
    EACH (each, sharing)
        extend_by_each(store, &seen,
                       hashes_without(a, profile_everything(a, *each), (*each)->pending), true);
    EACH (each, p->notes) {
        struct note *note = *each;
        enum lifecycle for_short_names = lifecycles_get(&shared, note->hash);
        bool is_unseen =
            !map_get(&seen.hashes, note->hash) &&
            (note->for_short_names == LIFECYCLE_UNSEEN || map_get(&apart.hashes, note->hash));
        if (is_unseen)
            note->for_short_names = LIFECYCLE_UNSEEN;
        else if (note->lifecycle == LIFECYCLE_PENDING)
            note->for_short_names = LIFECYCLE_PENDING;
        else if (for_short_names != LIFECYCLE_UNSEEN)
            note->for_short_names = for_short_names;
        else
            note->for_short_names =
                successor_in(store, p, note->hash) ? LIFECYCLE_REPLACED : LIFECYCLE_IN_FORCE;
    }
}

static bool all_is_in_force(const struct profiles *p)
{
    EACH (each, p->all)
        if ((*each)->former.n || (*each)->undone.n ||
            ((*each)->owner.kind == OWNER_STACK && !profile_shares_names(p, *each)))
            return false;
    return !p->notes.n;
}

void lifecycle_derive(struct store *store, struct profiles *p)
{
    if (all_is_in_force(p))
        return;
    derive_lifecycles(store, p);
    derive_for_short_names(store, p);
}

static void bring_into_force(struct store *store, struct profiles *p, strs roots)
{
    struct reach needed = reach_of(store, roots, false), used = reach_of(store, roots, true);
    EACH (node, used.installs) {
        struct note *note = map_get(&p->notes_by_hash, (*node)->hash);
        if (note && map_get(&needed.hashes, note->hash))
            note->lifecycle = note->for_short_names = LIFECYCLE_IN_FORCE;
        else if (note && note->for_short_names == LIFECYCLE_UNSEEN)
            p->is_unsettled = true;
    }
}

void lifecycle_update(struct store *store, struct profiles *p)
{
    EACH (made, p->fresh)
        if (!p->is_unsettled && p->notes.n)
            bring_into_force(store, p, (*made)->added);
    if (p->is_unsettled)
        lifecycle_derive(store, p);
}

static void list_rest(struct arena *a, nodes installs, struct map *told, install_refs *out)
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

strs present_hashes(struct store *store, strs hashes)
{
    return hashes_of(store->arena, present_among(store, hashes));
}

/* The direct requests may be too many to walk, so of their dependencies only those that are
 * replaced are told. */
void describe_generation(struct store *store, const struct profile *profile,
                         struct generation *made)
{
    struct arena *a = store->arena;
    struct reach before = {.installs = present_among(store, made->removed)},
                 after = {.installs = present_among(store, made->added)};
    if (profile->owner.kind != OWNER_REQUEST) {
        strs earlier = hashes_with(a, hashes_without(a, roots_all(a, profile->roots), made->added),
                                   made->removed);
        before = reach_of(store, earlier, false);
        after = reach_of(store, roots_all(a, profile->roots), false);
    }
    list_rest(a, before.installs, &after.hashes, &made->went);
    list_rest(a, after.installs, &before.hashes, &made->came);
    EACH (each, made->replacements) {
        if (map_add(a, &after.hashes, each->replaced))
            PUSH(a, made->went,
                 {each->replaced, str_fmt(a, "%s@%s", each->name, each->replaced_version)});
        if (map_add(a, &before.hashes, each->successor))
            PUSH(a, made->came,
                 {each->successor, str_fmt(a, "%s@%s", each->name, each->successor_version)});
    }
    EACH (each, made->went)
        if (store_present(store, each->hash) && store_present(store, each->hash)->relinked_from)
            PUSH(a, made->relinked, each->hash);
}
