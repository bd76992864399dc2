#include "store/upgrades.h"

#include "store/paths.h"
#include "util/fs.h"
#include "util/json.h"

enum { UPGRADES_FORMAT = 1 };

strs upgrades_paths(struct arena *a, const char *root)
{
    return STRS(a, root_path(a, root, ROOT_UPGRADES), root_path(a, root, ROOT_UPGRADES_COPY));
}

const char *replacement_id(struct arena *a, const struct replacement *r, bool successor)
{
    return str_fmt(a, "%s@%s/%.*s", r->name, successor ? r->successor_version : r->replaced_version,
                   SHORT_HASH, successor ? r->successor : r->replaced);
}

static json_t *upgrade_to_json(const struct upgrade *upgrade)
{
    json_t *list = json_array();
    EACH (each, upgrade->replacements)
        json_array_append_new(
            list, json_pack("{s:s, s:s, s:s, s:s, s:s, s:f, s:b}", "name", each->name, "replaced",
                            each->replaced, "replaced_version", each->replaced_version, "successor",
                            each->successor, "successor_version", each->successor_version, "since",
                            each->since, "marked", each->marked));
    return json_pack("{s:f, s:o, s:o}", "at", upgrade->at, "replacements", list, "made",
                     json_texts(upgrade->made));
}

const char *upgrades_text(const struct upgrades *history)
{
    json_t *done = json_array(), *held = json_array();
    EACH (upgrade, history->done)
        json_array_append_new(done, upgrade_to_json(upgrade));
    EACH (each, history->held)
        json_array_append_new(held,
                              json_pack("{s:s, s:b, s:o}", "hash", each->hash, "rolled_back",
                                        each->rolled_back, "instead", json_text(each->instead)));
    return json_seal(history->store->arena, json_pack("{s:i, s:o, s:o}", "format", UPGRADES_FORMAT,
                                                      "upgrades", done, "held", held));
}

static const char *text_of(struct arena *a, const json_t *object, const char *key)
{
    return str_or(json_get(a, object, key), "");
}

static struct upgrade upgrade_from_json(struct arena *a, const json_t *value)
{
    struct upgrade upgrade = {.at = json_number_value(json_object_get(value, "at")),
                              .made = json_strs(a, json_object_get(value, "made"))};
    const json_t *list = json_object_get(value, "replacements");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *each = json_array_get(list, i);
        PUSH(a, upgrade.replacements,
             {.name = text_of(a, each, "name"),
              .replaced = text_of(a, each, "replaced"),
              .successor = text_of(a, each, "successor"),
              .replaced_version = text_of(a, each, "replaced_version"),
              .successor_version = text_of(a, each, "successor_version"),
              .since = json_number_value(json_object_get(each, "since")),
              .marked = json_is_true(json_object_get(each, "marked"))});
    }
    return upgrade;
}

static void lists_from_json(struct upgrades *history, const json_t *file)
{
    struct arena *a = history->store->arena;
    const json_t *done = json_object_get(file, "upgrades"), *held = json_object_get(file, "held");
    for (size_t i = 0; i < json_array_size(done); i++)
        PUSH(a, history->done, upgrade_from_json(a, json_array_get(done, i)));
    for (size_t i = 0; i < json_array_size(held); i++) {
        const json_t *each = json_array_get(held, i);
        PUSH(a, history->held,
             {text_of(a, each, "hash"), json_is_true(json_object_get(each, "rolled_back")),
              json_get(a, each, "instead")});
    }
    upgrades_link(history);
}

bool upgrades_read(struct store *store, struct upgrades *out, struct diag *d)
{
    return upgrades_read_in(store, store->root, out, d);
}

bool upgrades_read_in(struct store *store, const char *root, struct upgrades *out, struct diag *d)
{
    struct arena *a = store->arena;
    strs paths = upgrades_paths(a, root), damaged = {0};
    const char *sound = NULL, *sound_path = NULL;
    *out = (struct upgrades){.store = store};
    EACH (path, paths) {
        if (fs_is_absent(*path))
            continue;
        const char *text = fs_read_or_null(a, *path);
        if (!text || json_seal_of(text) != SEAL_WHOLE)
            PUSH(a, damaged, *path);
        else if (!sound)
            sound = text, sound_path = *path;
    }
    if (!sound && damaged.n) {
        diag_fail(d, "the history of upgrades is damaged, so nothing that rests on it is changed");
        return diag_hint(
            d,
            "restore %s from a backup; or remove %s, which forgets every upgrade, and run `hpcpkg module refresh`",
            damaged.at[0], strs_phrase(a, damaged, "and", damaged.n));
    }
    if (!sound)
        return true;
    out->is_stored = true;
    if (damaged.n)
        out->flaw = str_fmt(a, "%s is damaged, and %s stands in for it", damaged.at[0], sound_path);
    json_t *file = json_loads(sound, 0, NULL);
    bool known = json_integer_value(json_object_get(file, "format")) == UPGRADES_FORMAT;
    if (known)
        lists_from_json(out, file);
    json_decref(file);
    return known || diag_fail(d, "%s was written by a newer hpcpkg", sound_path);
}

void upgrades_link(struct upgrades *history)
{
    struct arena *a = history->store->arena;
    history->next = history->holds = history->successors = (struct map){0};
    EACH (upgrade, history->done)
        EACH (each, upgrade->replacements) {
            const struct replacement *other = map_get(&history->successors, each->successor);
            map_put(a, &history->next, each->replaced, each->successor);
            map_put(a, &history->next, each->successor, "");
            if (!other || each->since < other->since)
                map_put(a, &history->successors, each->successor, each);
        }
    EACH (each, history->held) {
        map_put(a, &history->holds, each->hash, each);
        if (each->instead)
            map_put(a, &history->next, each->hash, each->instead);
    }
}

strs upgrades_release(struct upgrades *history, nodes installs)
{
    struct arena *a = history->store->arena;
    struct map freed = {0};
    strs hashes = {0};
    size_t kept = 0;
    EACH (node, installs)
        map_add(a, &freed, (*node)->hash);
    EACH (each, history->held)
        if (map_get(&freed, each->hash))
            PUSH(a, hashes, each->hash);
        else
            history->held.at[kept++] = *each;
    history->held.n = kept;
    upgrades_link(history);
    return hashes;
}

const struct node *upgrades_successor(const struct upgrades *history, const char *hash)
{
    const struct node *last = NULL;
    const char *next = map_get(&history->next, hash);
    for (size_t i = 0; next && *next && !str_eq(next, hash) && i < history->next.n; i++) {
        if (!map_get(&history->holds, next) && !map_get(&history->leaving, next) &&
            store_get(history->store, next))
            last = store_get(history->store, next);
        next = map_get(&history->next, next);
    }
    return last;
}

enum tenure upgrades_tenure(const struct upgrades *history, const char *hash)
{
    const struct held *held = map_get(&history->holds, hash);
    if (held)
        return held->rolled_back ? TENURE_ROLLED_BACK : TENURE_PENDING;
    return upgrades_successor(history, hash) ? TENURE_REPLACED : TENURE_CURRENT;
}

double upgrades_seniority(const struct upgrades *history, const struct node *install)
{
    const struct replacement *by = map_get(&history->successors, install->hash);
    return by && by->since < install->here->installed_at ? by->since : install->here->installed_at;
}
