#include "recipe/overlay.h"

#include "util/map.h"
#include "util/reader.h"

#include <fnmatch.h>

/* Where one item may stand alone for a list of one, which then has to grow like any other. */
#define LISTS                                                                                      \
    "/versions /depends /provides /conflicts /requires /languages /patches /resources /checks "    \
    "/tests /test_files /include /hardware /advisories /aliases /spack/lacks /spack/provides "     \
    "/env/* /audit/* /wrappers/programs /build/*args "                                             \
    "/build/env /build/*steps /build/before_* /build/after_* /detect/unless /detect/variants "     \
    "/fabric/settings /detect/targets /versions/resources /versions/patches /versions/prepare /versions/depends /versions/alternates"
/* Commands and conditions, which mean nothing if two are mixed. */
#define WHOLES                                                                                     \
    "/detect/version /detect/native /detect/target_test /build/network /variants/*/when "          \
    "/variants/*/unless"
#define NAMES "other_names found_as spack easybuild"
#define GIT_KEYS "commit tag branch"

static bool is_among(struct arena *a, const char *patterns, const char *path)
{
    strs list = str_split(a, patterns, " ");
    EACH (pattern, list)
        if (fnmatch(*pattern, path, FNM_PATHNAME) == 0)
            return true;
    return false;
}

static yaml_nodes items_of(struct arena *a, const struct yaml *node)
{
    return read_list(&(struct reader){.arena = a}, node);
}

/* An empty map or list that stands where `node` does. */
static struct yaml *in_place_of(struct arena *a, const struct yaml *node, enum yaml_kind kind)
{
    struct yaml *made = NEW(a, struct yaml);
    *made = (struct yaml){.kind = kind, .loc = node->loc, .key = node->key};
    return made;
}

static const struct yaml *select_keys(struct arena *a, const struct yaml *map, const char *keys,
                                      bool wanted)
{
    if (map->kind != YAML_MAP)
        return map;
    struct yaml *rest = in_place_of(a, map, YAML_MAP);
    EACH (member, map->items)
        if (is_among(a, keys, (*member)->key->text) == wanted)
            PUSH(a, rest->items, *member);
    return rest;
}

static const struct yaml *without(struct arena *a, const struct yaml *map, const char *keys)
{
    return select_keys(a, map, keys, false);
}

static const struct yaml *merge(struct arena *a, const char *path, const struct yaml *old,
                                const struct yaml *new);

static const struct yaml *merge_maps(struct arena *a, const char *path, const struct yaml *old,
                                     const struct yaml *new)
{
    struct yaml *merged = in_place_of(a, new, YAML_MAP);
    struct map changes = {0}, done = {0};
    EACH (member, new->items)
        map_put(a, &changes, (*member)->key->text, *member);
    EACH (member, old->items) {
        const char *key = (*member)->key->text;
        map_add(a, &done, key);
        PUSH(a, merged->items,
             merge(a, str_fmt(a, "%s/%s", path, key), *member, map_get(&changes, key)));
    }
    EACH (member, new->items)
        if (!map_get(&done, (*member)->key->text))
            PUSH(a, merged->items, *member);
    return merged;
}

/* Merges one map into each map of a list. */
static const struct yaml *merge_into_each(struct arena *a, const char *path,
                                          const struct yaml *list, const struct yaml *new)
{
    struct yaml *merged = in_place_of(a, list, YAML_LIST);
    yaml_nodes items = items_of(a, list);
    EACH (item, items)
        PUSH(a, merged->items, (*item)->kind == YAML_MAP ? merge_maps(a, path, *item, new) : *item);
    return merged;
}

static const char *text_under(const struct yaml *map, const char *key)
{
    const struct yaml *value = read_key(map, key);
    return value ? value->text : NULL;
}

static const char *version_of(const struct yaml *entry)
{
    return str_or(entry->text, str_or(text_under(entry, "version"), ""));
}

/* If the overlay gives the version another source, none of the old ones may be built in its place.
 */
static const struct yaml *sources_that_stay(struct arena *a, const struct yaml *old,
                                            const struct yaml *new)
{
    const char *sha256 = text_under(new, "sha256");
    if (select_keys(a, new, GIT_KEYS " source", true)->items.n)
        return without(a, old, "sha256 url unpack file source alternates " GIT_KEYS);
    if (sha256 && !str_eq(sha256, text_under(old, "sha256")))
        return without(a, old, "git submodules source alternates " GIT_KEYS);
    return old;
}

/* What the overlay does to a version is done to whichever of its archives is built. */
static const struct yaml *merge_version(struct arena *a, const struct yaml *old,
                                        const struct yaml *new)
{
    if (old->kind != YAML_MAP || new->kind != YAML_MAP)
        return new->kind == YAML_MAP ? new : old;
    const struct yaml *shared = select_keys(a, new, "patches prepare depends bootstrap", true);
    struct yaml *base = in_place_of(a, old, YAML_MAP);
    old = sources_that_stay(a, old, new);
    EACH (member, old->items)
        PUSH(a, base->items,
             str_eq((*member)->key->text, "alternates") && shared->items.n
                 ? merge_into_each(a, "/versions", *member, shared)
                 : *member);
    return merge_maps(a, "/versions", base, new);
}

/* A site may have added a version that the base has since gained. The site's preference stands. */
static const struct yaml *merge_versions(struct arena *a, const struct yaml *old,
                                         const struct yaml *new)
{
    struct yaml *merged = in_place_of(a, new, YAML_LIST);
    yaml_nodes before = items_of(a, old), after = items_of(a, new);
    struct map changes = {0}, used = {0};
    struct reader quiet = {.arena = a, .diag = &(struct diag){.arena = a}};
    bool prefers = false;
    EACH (entry, after) {
        map_put(a, &changes, version_of(*entry), *entry);
        prefers |= read_bool(&quiet, read_key(*entry, "preferred"), false);
    }
    EACH (entry, before) {
        const struct yaml *base = prefers ? without(a, *entry, "preferred") : *entry;
        const struct yaml *change = map_get(&changes, version_of(base));
        PUSH(a, merged->items, change ? merge_version(a, base, change) : base);
        map_put(a, &used, version_of(base), change);
    }
    EACH (entry, after)
        if (map_get(&used, version_of(*entry)) != *entry)
            PUSH(a, merged->items, *entry);
    return merged;
}

static const struct yaml *join_lists(struct arena *a, const struct yaml *old,
                                     const struct yaml *new)
{
    struct yaml *joined = in_place_of(a, new, YAML_LIST);
    const yaml_nodes parts[] = {items_of(a, old), items_of(a, new)};
    for (size_t i = 0; i < COUNT(parts); i++)
        EACH (item, parts[i])
            PUSH(a, joined->items, *item);
    return joined;
}

static const struct yaml *merge(struct arena *a, const char *path, const struct yaml *old,
                                const struct yaml *new)
{
    if (read_is_empty(old) || read_is_empty(new))
        return old && read_is_empty(new) ? old : new;
    if (is_among(a, WHOLES, path))
        return new;
    if (str_eq(path, "/versions"))
        return merge_versions(a, old, new);
    if (is_among(a, "/variants/*", path) && old->kind == YAML_LIST && new->kind == YAML_MAP)
        return read_key(new, "when") || read_key(new, "unless")
                   ? join_lists(a, old, new)
                   : merge_into_each(a, path, old, new);
    if (is_among(a, "/variants/*/*", path) && (old->kind != YAML_LIST || !new->items.n))
        return new; /* `values: any` and `default: none` are not items */
    if (new->kind == YAML_LIST || is_among(a, LISTS, path))
        return join_lists(a, old, new);
    return old->kind == YAML_MAP && new->kind == YAML_MAP ? merge_maps(a, path, old, new) : new;
}

/* The base, with those shared variants written out in it that the overlay changes. */
static const struct yaml *with_shared_variants(struct arena *a, const struct yaml *base,
                                               yaml_nodes shared, const struct yaml *overlay)
{
    const struct yaml *changed = read_key(overlay, "variants"), *own = read_key(base, "variants");
    if (!changed || changed->kind != YAML_MAP)
        return base;
    struct yaml *variants = in_place_of(a, changed, YAML_MAP),
                *more = in_place_of(a, base, YAML_MAP);
    EACH (part, shared)
        EACH (member, changed->items) {
            const char *name = (*member)->key->text;
            const struct yaml *variant = read_key(read_key(*part, "variants"), name);
            if (variant && !read_key(own, name) && !read_key(variants, name))
                PUSH(a, variants->items, variant);
        }
    PUSH(a, more->items, variants);
    return merge_maps(a, "", base, more);
}

const struct yaml *overlay_apply(struct arena *a, const struct yaml *base, yaml_nodes shared,
                                 const struct yaml *overlay)
{
    /* Under another name it is another package, for which the host's copy cannot stand in. */
    if (!str_eq(text_under(base, "name"), text_under(overlay, "name")))
        base = without(a, base, read_key(overlay, "detect") ? NAMES : NAMES " detect");
    return merge_maps(a, "", with_shared_variants(a, base, shared, overlay), overlay);
}

const struct yaml *overlay_join(struct arena *a, const struct yaml *first,
                                const struct yaml *second)
{
    return merge_maps(a, "", first, second);
}
