#include "profile/profiles.h"

static struct profile *add_profile(struct profiles *p, struct owner owner)
{
    struct profile *profile = NEW(p->arena, struct profile);
    PUSH(p->arena, p->all, profile);
    *profile =
        (struct profile){.id = (unsigned)p->all.n,
                         .owner = {.kind = owner.kind, .name = owner.name, .path = owner.path}};
    return profile;
}

struct profiles profiles_empty(struct arena *a)
{
    struct profiles p = {.arena = a};
    add_profile(&p, DIRECT_REQUESTS);
    return p;
}

struct profile *profiles_requests(const struct profiles *p)
{
    return p->all.at[0];
}

static bool has_named_stack(const struct profiles *p)
{
    EACH (each, p->all)
        if ((*each)->owner.name && profile_is_live(*each))
            return true;
    return false;
}

/* Only the first stack to get a name takes over the profile of its path. A later one would thereby
 * lose the root's short names, which nobody has asked for. */
struct profile *profiles_find(const struct profiles *p, struct owner owner)
{
    struct profile *by_path = NULL;
    EACH (each, p->all) {
        const struct owner *known = &(*each)->owner;
        if (known->kind != owner.kind)
            continue;
        if (owner.name && str_eq(known->name, owner.name))
            return *each;
        if (!known->name && str_eq(known->path, owner.path))
            by_path = *each;
    }
    bool is_another = by_path && owner.name && (!profile_is_live(by_path) || has_named_stack(p));
    return is_another ? NULL : by_path;
}

struct profile *profiles_get(struct profiles *p, struct owner owner)
{
    struct profile *known = profiles_find(p, owner);
    return known ? known : add_profile(p, owner);
}

bool profile_is_live(const struct profile *profile)
{
    return profile->number && !profile->owner.is_retired;
}

bool profile_need_live(const struct profile *stack, struct diag *d)
{
    return profile_is_live(stack) ||
           diag_fail(d, "%s is not wholly installed", owner_text(d->arena, &stack->owner));
}

static int compare_names(const void *x, const void *y)
{
    return strcmp((*(struct profile *const *)x)->owner.name,
                  (*(struct profile *const *)y)->owner.name);
}

profile_list profiles_named(struct arena *a, const struct profiles *p)
{
    profile_list named = {0};
    EACH (each, p->all)
        if ((*each)->owner.name && profile_is_live(*each))
            PUSH(a, named, *each);
    SORT(named, compare_names);
    return named;
}

profile_list profiles_configured(struct arena *a, const struct profiles *p)
{
    profile_list stacks = {0};
    EACH (each, p->all)
        if ((*each)->partial.builds.n) {
            struct profile *part = NEW(a, struct profile);
            *part = (struct profile){.id = (*each)->id, .owner = (*each)->partial.owner};
            PUSH(a, stacks, part);
        }
    EACH (each, p->all)
        if ((*each)->owner.kind == OWNER_STACK && profile_is_live(*each))
            PUSH(a, stacks, *each);
    return stacks;
}

bool profiles_need_stack(const struct profiles *p, const char *name, struct profile **out,
                         struct diag *d)
{
    profile_list named = profiles_named(d->arena, p);
    strs names = {0};
    *out = profiles_find(p, (struct owner){.kind = OWNER_STACK, .name = name});
    if (*out && (profile_is_live(*out) || profile_holds_any(*out)))
        return true;
    EACH (each, named)
        PUSH(d->arena, names, (*each)->owner.name);
    diag_input(d, "this root has no stack called `%s`", name);
    if (names.n)
        return diag_suggest(d, name, names, "stacks");
    return diag_hint(d, "give the stack file a `name`, and install it");
}

bool profile_shares_names(const struct profiles *p, const struct profile *profile)
{
    return profile->owner.kind != OWNER_VIEW &&
           (!profile->owner.name || profile->id == p->default_stack);
}

bool profiles_would_share_names(const struct profiles *p, struct owner owner)
{
    const struct profile *own = profiles_find(p, owner);
    return !owner.name || (own && own->id == p->default_stack) || !has_named_stack(p);
}

strs profile_past(struct arena *a, const struct profile *profile)
{
    return hashes_with(a, profile->former, profile->undone);
}

strs profile_everything(struct arena *a, const struct profile *profile)
{
    strs past = profile_past(a, profile);
    return hashes_with(a, roots_all(a, profile->roots), hashes_with(a, past, profile->pending));
}

bool profile_holds_any(const struct profile *profile)
{
    return roots_count(profile->roots) || profile->pending.n || profile->former.n ||
           profile->undone.n || profile->partial.builds.n;
}

bool profile_had(const struct profile *profile, const char *hash)
{
    return hashes_have(profile->former, hash) || hashes_have(profile->undone, hash);
}

profile_list profiles_wanting(struct arena *a, const struct profiles *p, const char *hash)
{
    profile_list list = {0};
    EACH (each, p->all)
        if ((roots_have((*each)->roots, hash) || hashes_have((*each)->pending, hash)) &&
            !owner_has_lapsed(a, &(*each)->owner))
            PUSH(a, list, *each);
    return list;
}

static bool asks_for(const struct profile *profile, const char *hash, enum lifecycle lifecycle)
{
    return roots_have(profile->roots, hash) || hashes_have(profile->pending, hash) ||
           (lifecycle != LIFECYCLE_IN_FORCE && profile_had(profile, hash));
}

bool profiles_ask_for(const struct profiles *p, const char *hash)
{
    enum lifecycle lifecycle = profiles_note(p, hash)->lifecycle;
    EACH (each, p->all)
        if ((*each)->owner.kind != OWNER_VIEW && asks_for(*each, hash, lifecycle))
            return true;
    return false;
}

bool profiles_ask_for_short_name(const struct profiles *p, const char *hash)
{
    enum lifecycle for_short_names = profiles_note(p, hash)->for_short_names;
    EACH (each, p->all)
        if (profile_shares_names(p, *each) && asks_for(*each, hash, for_short_names))
            return true;
    return false;
}

const struct note *profiles_note(const struct profiles *p, const char *hash)
{
    static const struct note nothing;
    const struct note *note = map_get(&p->notes_by_hash, hash);
    return note ? note : &nothing;
}

struct note *profiles_edit_note(struct profiles *p, const char *hash)
{
    struct note *note = map_get(&p->notes_by_hash, hash);
    if (note)
        return note;
    note = NEW(p->arena, struct note);
    note->hash = str_dup(p->arena, hash);
    map_put(p->arena, &p->notes_by_hash, note->hash, note);
    PUSH(p->arena, p->notes, note);
    return note;
}

void profiles_begin_command(struct profiles *p, double at, const char *user, const char *command)
{
    p->command_run = (struct command_run){p->serial + 1, at, user, command};
}

void profile_forget(struct arena *a, struct profile *profile, strs hashes)
{
    profile->pending = hashes_without(a, profile->pending, hashes);
    profile->former = hashes_without(a, profile->former, hashes);
    profile->undone = hashes_without(a, profile->undone, hashes);
}

static void note_replacement(struct profiles *p, const struct replacement *r, bool is_undone)
{
    struct note *old = profiles_edit_note(p, r->replaced),
                *successor = profiles_edit_note(p, r->successor);
    old->successor = successor->hash;
    successor->successor = NULL;
    if (is_undone) {
        old->since = 0;
        old->serial = 0;
    } else if (r->since > 0) {
        if (successor->since <= 0 || r->since < successor->since)
            successor->since = r->since;
        successor->serial = p->command_run.serial;
    }
}

struct generation *profile_advance(struct profiles *p, struct profile *profile, strs roots,
                                   replacements list, enum departure departure)
{
    strs before = roots_all(p->arena, profile->roots);
    return profile_change(p, profile, hashes_without(p->arena, roots, before),
                          hashes_without(p->arena, before, roots), list, departure);
}

struct generation *profile_change(struct profiles *p, struct profile *profile, strs added,
                                  strs removed, replacements list, enum departure departure)
{
    struct arena *a = p->arena;
    struct generation *made = NEW(a, struct generation);
    *made = (struct generation){.profile = profile->id,
                                .number = ++profile->number,
                                .command_run = p->command_run,
                                .owner = profile->owner,
                                .added = added,
                                .removed = removed,
                                .replacements = list};
    PUSH(a, p->fresh, made);
    p->serial = profile->serial = p->command_run.serial;
    profile->roots = roots_changed(a, profile->roots, added, removed);
    profile_forget(a, profile, made->added);
    if (departure == DEPARTURE_FORMER)
        profile->former = hashes_with(a, profile->former, made->removed);
    if (departure == DEPARTURE_UNDONE)
        profile->undone = hashes_with(a, profile->undone, made->removed);
    EACH (each, list)
        note_replacement(p, each, departure == DEPARTURE_UNDONE);
    if (made->removed.n || list.n)
        profile->moved = made->number;
    p->is_unsettled |= made->removed.n || list.n || !profile_shares_names(p, profile);
    return made;
}

void profile_allow_undo(struct profiles *p, struct profile *profile, const struct generation *made)
{
    PUSH(p->arena, profile->undoable,
         {made->number, made->command_run.serial, made->replacements.n > 0});
}

void profile_forbid_undo(struct profile *profile, unsigned number)
{
    size_t kept = 0;
    EACH (each, profile->undoable)
        if (each->number != number)
            profile->undoable.at[kept++] = *each;
    profile->undoable.n = kept;
}

void profile_retire(struct profiles *p, struct profile *profile, enum departure departure)
{
    profile->owner.is_retired = true;
    profile->owner.ahead = (replacements){0};
    profile_advance(p, profile, (strs){0}, (replacements){0}, departure);
    if (departure == DEPARTURE_FORMER)
        profile->former = hashes_with(p->arena, profile->former, profile->pending);
    profile->pending = (strs){0};
    profile->partial = (struct partial){0};
    profile->undoable.n = 0;
    profile->moved = profile->number;
    if (p->default_stack == profile->id)
        p->default_stack = 0;
    p->is_unsettled = true;
}

strs roots_after(struct arena *a, strs roots, replacements list)
{
    strs leaving = {0}, coming = {0};
    EACH (each, list)
        if (hashes_have(roots, each->replaced)) {
            PUSH(a, leaving, each->replaced);
            PUSH(a, coming, each->successor);
        }
    return hashes_with(a, hashes_without(a, roots, leaving), coming);
}

/* The choice is the root's and no stack's, so it is told among the direct requests. */
void profiles_make_default(struct profiles *p, const struct profile *stack)
{
    struct profile *requests = profiles_requests(p);
    profile_change(p, requests, (strs){0}, (strs){0}, (replacements){0}, DEPARTURE_FORMER)
        ->made_default = stack->owner.name;
    p->default_stack = stack->id;
    p->is_unsettled = true;
}
