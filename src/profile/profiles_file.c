/* The profiles on the disk. */
#include "profile/profiles.h"

#include "util/fs.h"
#include "util/stored.h"

#include <stdlib.h>

static const struct stored_format FORMAT = {2, true};
static const char *const LIFECYCLE_NAMES[] = {"current", "replaced", "rolled back", "pending",
                                              "unseen"};

static json_t *profile_to_json(struct arena *a, const struct profile *profile)
{
    struct buf undoable = {.arena = a};
    EACH (each, profile->undoable)
        buf_fmt(&undoable, "%u:%u%s ", each->number, each->serial, each->is_upgrade ? "u" : "");
    json_t *value =
        json_pack("{s:o, s:i, s:i, s:i, s:s, s:o, s:o, s:o, s:o}", "owner",
                  owner_to_json(a, &profile->owner), "number", profile->number, "serial",
                  profile->serial, "moved", profile->moved, "undoable", buf_text(&undoable),
                  "roots", roots_to_json(profile->roots), "pending", json_texts(profile->pending),
                  "former", json_texts(profile->former), "undone", json_texts(profile->undone));
    if (profile->partial.builds.n)
        json_object_set_new(value, "partial",
                            json_pack("{s:o, s:o}", "owner",
                                      owner_to_json(a, &profile->partial.owner), "builds",
                                      json_texts(profile->partial.builds)));
    return value;
}

static json_t *note_to_json(const struct note *note)
{
    json_t *value = json_object();
    json_put(value, "tenure", note->lifecycle ? LIFECYCLE_NAMES[note->lifecycle] : NULL);
    json_put(value, "claim", note->for_short_names ? LIFECYCLE_NAMES[note->for_short_names] : NULL);
    json_put(value, "successor", note->successor);
    if (note->since > 0) {
        json_object_set_new(value, "since", json_real(note->since));
        json_object_set_new(value, "serial", json_integer(note->serial));
    }
    return value;
}

const char *profiles_text(struct arena *a, const struct profiles *p)
{
    struct arena scratch = {0};
    json_t *all = json_array(), *notes = json_object();
    EACH (each, p->all)
        json_array_append_new(all, profile_to_json(&scratch, *each));
    EACH (each, p->notes)
        if ((*each)->lifecycle || (*each)->for_short_names || (*each)->successor ||
            (*each)->since > 0)
            json_object_set_new(notes, (*each)->hash, note_to_json(*each));
    json_t *value = json_pack("{s:i, s:i, s:o, s:o}", "serial", p->serial, "default",
                              p->default_stack, "profiles", all, "notes", notes);
    arena_free(&scratch);
    return stored_text(a, FORMAT, value);
}

static struct profile *profile_from_json(struct arena *a, const json_t *value)
{
    struct profile *profile = NEW(a, struct profile);
    *profile = (struct profile){.owner = owner_from_json(a, json_object_get(value, "owner")),
                                .number = json_count(value, "number"),
                                .serial = json_count(value, "serial"),
                                .moved = json_count(value, "moved"),
                                .pending = json_strs(a, json_object_get(value, "pending")),
                                .former = json_strs(a, json_object_get(value, "former")),
                                .undone = json_strs(a, json_object_get(value, "undone"))};
    const json_t *partial = json_object_get(value, "partial");
    profile->partial = (struct partial){owner_from_json(a, json_object_get(partial, "owner")),
                                        json_strs(a, json_object_get(partial, "builds"))};
    char *rest = str_dup(a, str_or(json_string_value(json_object_get(value, "undoable")), ""));
    while (strchr(rest, ':')) {
        unsigned number = (unsigned)strtoul(rest, &rest, 10),
                 serial = (unsigned)strtoul(rest + 1, &rest, 10);
        PUSH(a, profile->undoable, {number, serial, *rest == 'u'});
        rest += strspn(rest, "u ");
    }
    return profile;
}

static enum lifecycle lifecycle_from_json(const json_t *value, const char *key)
{
    const char *name = json_string_value(json_object_get(value, key));
    for (size_t i = 0; name && i < COUNT(LIFECYCLE_NAMES); i++)
        if (str_eq(name, LIFECYCLE_NAMES[i]))
            return (enum lifecycle)i;
    return LIFECYCLE_IN_FORCE;
}

/* The first format has the number of a profile's roots, and those of all profiles in one text. */
static struct roots roots_among(struct arena *a, size_t count, strs *all)
{
    strs own = {.at = all->at, .n = count < all->n ? count : all->n};
    *all = (strs){.at = own.n ? all->at + own.n : all->at, .n = all->n - own.n};
    return roots_changed(a, (struct roots){0}, own, (strs){0});
}

static bool take_json(struct profiles *p, json_t *value, struct root_lists *lists, struct diag *d)
{
    struct arena *a = p->arena;
    json_t *all = json_object_get(value, "profiles"), *notes = json_object_get(value, "notes");
    strs bulk = str_split(a, str_or(json_get(a, value, "bulk"), ""), " ");
    p->serial = json_count(value, "serial");
    p->default_stack = json_count(value, "default");
    p->all.n = 0;
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *each = json_array_get(all, i);
        struct profile *profile = profile_from_json(a, each);
        PUSH(a, p->all, profile);
        profile->id = (unsigned)i + 1;
        if (stored_version(value) == 1)
            profile->roots = roots_among(a, json_count(each, "roots"), &bulk);
        else if (!roots_from_json(a, lists, json_object_get(each, "roots"), &profile->roots, d))
            return false;
    }
    p->seal = str_fmt(a, JSON_SEAL "%s", json_get(a, value, "seal"));
    for (void *i = json_object_iter(notes); i; i = json_object_iter_next(notes, i)) {
        const json_t *each = json_object_iter_value(i);
        struct note *note = profiles_edit_note(p, json_object_iter_key(i));
        note->lifecycle = lifecycle_from_json(each, "tenure");
        note->for_short_names = lifecycle_from_json(each, "claim");
        note->successor = json_get(a, each, "successor");
        note->since = json_number_value(json_object_get(each, "since"));
        note->serial = json_count(each, "serial");
    }
    return true;
}

bool profiles_read(struct arena *a, strs copies, struct root_lists *lists, struct profiles *out,
                   struct diag *d)
{
    strs damaged = {0};
    struct diag of_list = {.arena = a};
    *out = profiles_empty(a);
    EACH (path, copies) {
        struct diag why = {.arena = a};
        json_t *value;
        enum stored found = stored_read(*path, FORMAT, &value, &why);
        if (found == STORED_NEWER) {
            diag_fail(d, "%s", why.message);
            return diag_hint(d, "use a newer hpcpkg");
        }
        if (found != STORED_ABSENT && !(json_array_size(json_object_get(value, "profiles")) &&
                                        take_json(out, value, lists, &of_list))) {
            PUSH(a, damaged, *path);
            *out = profiles_empty(a);
        }
        json_decref(value);
        if (out->seal && damaged.n)
            out->flaw = str_fmt(a, "%s is damaged, and %s stands in for it", damaged.at[0], *path);
        if (out->seal)
            return true;
    }
    if (!damaged.n)
        return true;
    diag_fail(d, "the record of who wants what is damaged, so nothing that rests on it is changed");
    if (of_list.message)
        diag_note(d, "%s", of_list.message);
    return diag_hint(d,
                     "restore %s from a backup; or remove %s, and `hpcpkg reindex` sums up the "
                     "generations again",
                     of_list.message ? "that file" : damaged.at[0],
                     strs_phrase(a, damaged, "and", damaged.n));
}

static void replay(struct profiles *p, const struct generation *g)
{
    struct arena *a = p->arena;
    while (p->all.n < g->profile) {
        PUSH(a, p->all, NEW(a, struct profile));
        p->all.at[p->all.n - 1]->id = (unsigned)p->all.n;
    }
    struct profile *profile = p->all.at[g->profile - 1];
    bool is_first = !profile_is_live(profile), is_view = g->owner.kind == OWNER_VIEW;
    if (g->owner.name && !g->owner.is_retired && profiles_would_share_names(p, g->owner))
        p->default_stack = profile->id;
    EACH (each, p->all)
        if (g->made_default && str_eq((*each)->owner.name, g->made_default))
            p->default_stack = (*each)->id;
    if (g->owner.is_retired && p->default_stack == profile->id)
        p->default_stack = 0;
    profile->owner = g->owner;
    p->command_run = g->command_run;
    profile_change(p, profile, g->added, g->removed, g->replacements,
                   g->undoes ? DEPARTURE_UNDONE
                   : is_view ? DEPARTURE_FORGOTTEN
                             : DEPARTURE_FORMER);
    profile_forbid_undo(profile, g->undoes);
    if (g->owner.is_retired)
        profile->undoable.n = 0;
    if (!g->undoes && !is_view && !g->owner.is_retired &&
        (g->replacements.n || (!is_first && g->owner.kind == OWNER_STACK)))
        profile_allow_undo(p, profile, g);
}

/* The last generation in a folder is the current one, so none before it may be missing. */
static bool read_folder(struct arena *a, const char *folder, const char *name, generations *out,
                        struct diag *d)
{
    unsigned id = (unsigned)strtoul(name, NULL, 10), last = 0;
    strs files = {0};
    if (!id || !str_eq(name, str_fmt(a, "%u", id)))
        return true;
    if (!fs_list(a, path_join(a, folder, name), &files, d))
        return false;
    EACH (file, files)
        if (strtoul(*file, NULL, 10) > last)
            last = (unsigned)strtoul(*file, NULL, 10);
    for (unsigned number = 1; number <= last; number++) {
        struct generation *g;
        if (!generation_read(a, folder, id, number, &g, d))
            return false;
        PUSH(a, *out, g);
    }
    return true;
}

bool profiles_replay(struct arena *a, const char *folder, struct profiles *out, struct diag *d)
{
    generations all = {0};
    strs names = {0};
    *out = profiles_empty(a);
    bool ok = fs_is_absent(folder) || fs_list(a, folder, &names, d);
    EACH (name, names)
        ok = ok && read_folder(a, folder, *name, &all, d);
    if (!ok)
        return diag_hint(d,
                         "put it back from a backup; or remove %s, after which every install "
                         "that no other needs counts as asked for",
                         folder);
    generations_sort(all);
    for (size_t i = all.n; i-- > 0;)
        replay(out, all.at[i]);
    out->fresh.n = 0;
    return true;
}
