#include "profile/lineage.h"

#include "util/stored.h"

enum { MOST_READ_AGAIN = 16 };

static const struct stored_format FORMAT = {1, true};

struct sum {
    struct arena *arena;
    struct lineage lineage;
    struct map seen;
    unsigned number; /* of the last generation in it */
};

static void add(struct sum *s, replacements list)
{
    EACH (each, list)
        map_put(s->arena, &s->lineage.latest, each->successor, NULL);
    EACH (each, list) {
        map_put(s->arena, &s->lineage.latest, each->replaced, each);
        if (map_add(s->arena, &s->seen, each->replaced))
            PUSH(s->arena, s->lineage.hashes, each->replaced);
    }
}

/* Reads the sum that was kept. One that is ahead of the profile is of generations that a backup has
 * since replaced, and is ignored. */
static void read_kept(struct sum *s, const char *path, unsigned last)
{
    json_t *value;
    if (stored_read(path, FORMAT, &value, &(struct diag){.arena = s->arena}) != STORED_OK)
        return;
    if (json_count(value, "number") <= last) {
        s->number = json_count(value, "number");
        add(s, replacements_from_json(s->arena, json_object_get(value, "replacements")));
    }
    json_decref(value);
}

static void keep(const struct sum *s, const char *path)
{
    replacements list = {0};
    EACH (hash, s->lineage.hashes) {
        const struct replacement *latest = map_get(&s->lineage.latest, *hash);
        if (latest)
            PUSH(s->arena, list, *latest);
    }
    stored_write(
        path, FORMAT,
        json_pack("{s:i, s:o}", "number", s->number, "replacements", replacements_to_json(list)),
        &(struct diag){.arena = s->arena});
}

struct lineage lineage_read(struct arena *a, const char *folder, const struct profiles *p,
                            const struct profile *profile, bool may_write)
{
    const char *path = str_fmt(a, "%s/lineages/%u.json", folder, profile->id);
    struct sum s = {.arena = a};
    unsigned last = profile->moved;
    EACH (made, p->fresh)
        if ((*made)->profile == profile->id && (*made)->number <= last)
            last = (*made)->number - 1;
    if (last)
        read_kept(&s, path, last);
    bool is_worth_keeping = may_write && last - s.number > MOST_READ_AGAIN;
    while (s.number < last) {
        struct generation *read;
        if (generation_read(a, folder, profile->id, ++s.number, &read, &(struct diag){.arena = a}))
            add(&s, read->replacements);
        else
            is_worth_keeping = false;
    }
    if (is_worth_keeping)
        keep(&s, path);
    EACH (made, p->fresh)
        if ((*made)->profile == profile->id)
            add(&s, (*made)->replacements);
    return s.lineage;
}
