#include "config/merge.h"

#include "spec/spec.h"
#include "util/map.h"

#include <fnmatch.h>

#define SUFFIXES "/modules/suffixes"
#define MODULE_ENV "/modules/env"
#define NOTICES "/modules/notices"

/* A key with no value sets nothing, except in the maps whose keys are the site's own names. */
static const struct {
    const char *map;
    struct yaml meaning;
} EMPTY_VALUES[] = {
    {"/host", {.kind = YAML_TEXT, .text = "none"}},
    {"/providers", {.kind = YAML_LIST}},
    {"/packages", {.kind = YAML_MAP}},
    {SUFFIXES, {.kind = YAML_TEXT, .text = ""}},
    {MODULE_ENV, {.kind = YAML_LIST}},
    {NOTICES, {.kind = YAML_TEXT, .text = ""}},
};

/* A map in one of these places stands for a list of one, and so does not merge. */
static bool is_list_of_maps(const char *path)
{
    return str_eq(path, "/caches") || str_starts(path, MODULE_ENV "/") ||
           fnmatch("/packages/*/externals", path, FNM_PATHNAME) == 0;
}

/* What a member of the map at `path` sets, or NULL. */
static const struct yaml *value_of(struct arena *a, const char *path, const struct yaml *member)
{
    if (!*path && (str_eq(member->key->text, "specs") || str_eq(member->key->text, "name")))
        return NULL;
    if (!read_is_empty(member))
        return member;
    for (size_t i = 0; i < COUNT(EMPTY_VALUES); i++)
        if (str_eq(path, EMPTY_VALUES[i].map)) {
            struct yaml *value = NEW(a, struct yaml);
            *value = EMPTY_VALUES[i].meaning;
            value->key = member->key;
            value->loc = member->loc;
            return value;
        }
    return NULL;
}

/* Some keys are specs, which can be spelt in several ways. */
static const char *key_of(struct arena *a, const char *path, const struct yaml *member)
{
    struct spec spec;
    const char *key = member->key->text;
    bool is_spec = str_eq(path, SUFFIXES) || str_eq(path, MODULE_ENV) || str_eq(path, NOTICES);
    return is_spec && spec_parse(a, key, &spec, &(struct diag){.arena = a}) ? spec_text(a, &spec)
                                                                            : key;
}

static const struct yaml *merge(struct arena *a, const char *path, const struct yaml *earlier,
                                const struct yaml *later)
{
    struct yaml *merged = NEW(a, struct yaml);
    *merged = *later;
    if (str_eq(path, "/accept")) /* the one list to which a later file only adds */
        return read_joined(a, earlier, later);
    if (later->kind == YAML_LIST)
        merged->items = read_list(&(struct reader){.arena = a}, later);
    if (later->kind != YAML_MAP)
        return merged;
    bool merges = earlier && earlier->kind == YAML_MAP && !is_list_of_maps(path);
    yaml_nodes old = merges ? earlier->items : (yaml_nodes){0}, *items = &merged->items;
    struct map slots = {0};
    /* There is room for all, so that no slot moves. */
    size_t room = old.n + later->items.n;
    *items = (yaml_nodes){NEW_N(a, const struct yaml *, room + 1), 0, room};
    EACH (member, old) {
        items->at[items->n] = *member;
        map_put(a, &slots, key_of(a, path, *member), &items->at[items->n++]);
    }
    EACH (member, later->items) {
        const struct yaml *value = value_of(a, path, *member);
        if (!value)
            continue;
        const char *key = key_of(a, path, value);
        const struct yaml **slot = map_get(&slots, key);
        if (!slot)
            map_put(a, &slots, key, slot = &items->at[items->n++]);
        *slot = merge(a, str_fmt(a, "%s/%s", path, key), *slot, value);
    }
    return merged;
}

const struct yaml *merge_trees(struct arena *a, const struct yaml *earlier,
                               const struct yaml *later)
{
    return merge(a, "", earlier, later);
}

static bool select_part(struct arena *a, const struct yaml *tree, const char *whole,
                        const char *path, const struct yaml **out, struct diag *d)
{
    yaml_nodes members = tree->kind == YAML_MAP ? tree->items : (yaml_nodes){0};
    const struct yaml *chosen = NULL;
    const char *rest = NULL;
    strs keys = {0};
    EACH (member, members) {
        const char *after = str_after(path, (*member)->key->text);
        PUSH(a, keys, (*member)->key->text);
        if (after && (!*after || *after == '.') && (!rest || after > rest)) {
            chosen = *member;
            rest = after;
        }
    }
    if (!chosen) {
        diag_fail(d, "nothing sets `%s`", whole);
        return diag_suggest(d, str_ndup(a, path, strcspn(path, ".")), keys, "keys");
    }
    if (*rest && !select_part(a, chosen, whole, rest + 1, &chosen, d))
        return false;
    struct yaml *part = NEW(a, struct yaml);
    *part = (struct yaml){.kind = YAML_MAP, .key = tree->key};
    PUSH(a, part->items, chosen);
    *out = part;
    return true;
}

bool merge_select(struct arena *a, const struct yaml *tree, const char *path,
                  const struct yaml **out, struct diag *d)
{
    return select_part(a, tree, path, path, out, d);
}
