/* Reads a recipe's file and those that it extends, and merges their text: lists grow, maps merge by
 * key, and other values are replaced. Every value keeps its place, and so the file that it came
 * from. */
#include "recipe/load.h"
#include "util/fs.h"
#include "util/map.h"
#include "util/reader.h"

#include <fnmatch.h>

/* The keys whose value is a list, even where it is written as one item alone. */
#define LISTS                                                                                      \
    "/versions /depends /provides /conflicts /requires /languages /patches /resources /checks "    \
    "/tests /test_files /include /hardware /advisories /aliases /spack/lacks /spack/provides "     \
    "/env/* /audit/* /wrappers/programs /build/*args "                                             \
    "/build/env /build/*steps /build/before_* /build/after_* /detect/unless /detect/variants "     \
    "/fabric/settings /detect/targets /versions/resources /versions/patches /versions/prepare /versions/depends /versions/alternates"
/* Commands and conditions, which mean nothing if two are mixed. */
#define REPLACED_WHOLE                                                                             \
    "/detect/version /detect/native /detect/target_test /build/network /variants/*/when "          \
    "/variants/*/unless"
#define NAME_KEYS "other_names found_as spack easybuild"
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
    yaml_nodes maps = items_of(a, list);
    EACH (item, maps)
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

static const struct yaml *merge(struct arena *a, const char *path, const struct yaml *old,
                                const struct yaml *new)
{
    if (read_is_empty(old) || read_is_empty(new))
        return old && read_is_empty(new) ? old : new;
    if (is_among(a, REPLACED_WHOLE, path))
        return new;
    if (str_eq(path, "/versions"))
        return merge_versions(a, old, new);
    if (is_among(a, "/variants/*", path) && old->kind == YAML_LIST && new->kind == YAML_MAP)
        return read_key(new, "when") || read_key(new, "unless")
                   ? read_joined(a, old, new)
                   : merge_into_each(a, path, old, new);
    if (is_among(a, "/variants/*/*", path) && (old->kind != YAML_LIST || !new->items.n))
        return new; /* `values: any` and `default: none` are not items */
    if (new->kind == YAML_LIST || is_among(a, LISTS, path))
        return read_joined(a, old, new);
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

/* `shared` are the parts that `base` includes, whose variants the overlay may change too. */
static const struct yaml *overlay_apply(struct arena *a, const struct yaml *base, yaml_nodes shared,
                                        const struct yaml *overlay)
{
    /* Under another name it is another package, for which the host's copy cannot stand in. */
    if (!str_eq(text_under(base, "name"), text_under(overlay, "name")))
        base = without(a, base, read_key(overlay, "detect") ? NAME_KEYS : NAME_KEYS " detect");
    return merge_maps(a, "", with_shared_variants(a, base, shared, overlay), overlay);
}

enum { LONGEST_CHAIN = 16 };

struct chain {
    struct reader reader;
    struct recipe_search *search;
    strs dirs, real_paths, spellings; /* of the files so far */
};

static bool has_recipe(struct chain *c, const char *repo, const char *name, const char **path)
{
    *path = recipe_path(c->reader.arena, repo, name);
    PUSH(c->reader.arena, c->search->consulted, *path);
    return fs_exists(*path);
}

/* A copy of a recipe holds its base. Otherwise that is in the first later repository to have it,
 * which is taken off `later` with those before it; or it is another recipe beside this one. */
static const char *find_base(struct chain *c, const char *dir, const struct yaml *node, strs *later)
{
    struct reader *r = &c->reader;
    const char *name = str_or(read_text(r, node), ""), *repo = path_dir(r->arena, dir), *path;
    if (!spec_is_name(name))
        read_fail(r, node, "`extends` takes the name of one recipe");
    if (r->failed)
        return NULL;
    if (has_recipe(c, path_join(r->arena, dir, BASE_DIR), name, &path))
        return path;
    for (size_t i = 0; i < later->n; i++)
        if (has_recipe(c, later->at[i], name, &path)) {
            *later = (strs){.at = later->at + i + 1, .n = later->n - i - 1};
            return path;
        }
    bool same = str_eq(name, path_base(dir));
    if (!same && has_recipe(c, repo, name, &path))
        return path;
    read_fail(r, node, "`extends` finds no recipe `%s` in a repository after %s%s", name, repo,
              same ? ", and to extend itself would be a loop" : "");
    diag_hint(r->diag,
              "under `repos`, list this repository before the one that has it, as in "
              "`repos: [%s, builtin]`",
              repo);
    return NULL;
}

static void refuse_loop(struct chain *c, const struct yaml *node, const char *path)
{
    struct reader *r = &c->reader;
    if (!strs_has(c->real_paths, path_real(r->arena, path)) ||
        !read_fail(r, node, "`extends` goes round in a loop"))
        return;
    EACH (dir, c->dirs)
        diag_note(r->diag, "%s/" RECIPE_FILE " extends", *dir);
    diag_note(r->diag, "%s", path);
}

/* The parts that a recipe includes. One that does not load is reported later, when the merged
 * recipe is read. */
static yaml_nodes shared_parts(struct arena *a, const struct yaml *doc, strs dirs)
{
    yaml_nodes parts = {0},
               names = read_list(&(struct reader){.arena = a}, read_key(doc, "include"));
    EACH (name, names) {
        const struct yaml *part;
        if ((*name)->text && yaml_load(a, load_shared_path(a, dirs, *name, ".yaml"), &part,
                                       &(struct diag){.arena = a}))
            PUSH(a, parts, part);
    }
    return parts;
}

static const struct yaml *with_spellings(struct chain *c, const struct yaml *doc, const char *dir)
{
    struct reader *r = &c->reader;
    const char *path = path_join(r->arena, dir, SPELLINGS_FILE);
    const struct yaml *spellings = NULL;
    if (r->failed || !fs_exists(path))
        return doc;
    PUSH(r->arena, c->spellings, path);
    if (yaml_load(r->arena, path, &spellings, r->diag))
        read_keys(r, spellings, SPELLING_KEYS);
    else
        r->failed = true;
    return r->failed ? doc : merge_maps(r->arena, "", spellings, doc);
}

static const struct yaml *over_its_base(struct chain *c, const struct yaml *doc, strs later)
{
    struct reader *r = &c->reader;
    const char *dir = path_dir(r->arena, doc->loc.file);
    const struct yaml *extends = read_key(doc, "extends"), *base;
    PUSH(r->arena, c->dirs, dir);
    load_heading(r, doc);
    doc = with_spellings(c, doc, dir);
    if (extends && c->dirs.n == LONGEST_CHAIN)
        read_fail(r, extends, "`extends` makes a chain of more than the limit of %d recipes",
                  LONGEST_CHAIN);
    if (!extends || r->failed)
        return doc;
    PUSH(r->arena, c->real_paths, path_real(r->arena, doc->loc.file));
    const char *path = find_base(c, dir, extends, &later);
    if (path)
        refuse_loop(c, extends, path);
    if (r->failed || !yaml_load(r->arena, path, &base, r->diag)) {
        r->failed = true;
        return doc;
    }
    base = over_its_base(c, base, later);
    return r->failed ? doc
                     : overlay_apply(r->arena, base, shared_parts(r->arena, base, c->dirs), doc);
}

bool recipe_from_yaml(struct arena *a, const struct yaml *doc, struct recipe_search *search,
                      const struct recipe **out, struct diag *d)
{
    struct recipe_search alone = {0};
    struct chain c = {.reader = {.arena = a, .diag = d}, .search = search ? search : &alone};
    struct recipe *recipe = NEW(a, struct recipe);
    doc = over_its_base(&c, doc, c.search->later);
    recipe->dirs = c.dirs;
    if (!c.reader.failed)
        load_recipe(&c.reader, recipe, doc);
    /* An index watches only its own repository's shared YAML, and a failure may be for want of
     * any other shared file. */
    if (c.dirs.n > 1 || c.reader.failed)
        strs_extend(a, &c.search->consulted, recipe->includes);
    strs_extend(a, &c.search->consulted, c.reader.failed ? c.spellings : (strs){0});
    *out = recipe;
    return !c.reader.failed;
}

bool recipe_load_over(struct arena *a, const char *path, struct recipe_search *search,
                      const struct recipe **out, struct diag *d)
{
    const struct yaml *doc;
    return yaml_load(a, path, &doc, d) && recipe_from_yaml(a, doc, search, out, d);
}

bool recipe_load(struct arena *a, const char *path, const struct recipe **out, struct diag *d)
{
    return recipe_load_over(a, path, NULL, out, d);
}
