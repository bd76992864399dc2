/* Spack's files as one tree of sections. They are merged as Spack merges its scopes: maps by key, a
 * list before the one that it outranks, and `key::` in place of all that came before. */
#include "import/importer.h"

#include "util/fs.h"
#include "util/tree.h"

#define SECTIONS                                                                                   \
    "specs definitions packages compilers mirrors toolchains include config modules repos view "   \
    "concretizer upstreams develop bootstrap env_vars ci cdash container"

static const char *bare_key(struct arena *a, const struct yaml *value)
{
    const char *key = value->key->text;
    return str_ndup(a, key, strlen(key) - str_ends(key, ":"));
}

static void leave_outranked(struct importer *im, const struct yaml *low, const struct yaml *high)
{
    struct loc loc = high->key ? high->key->loc : high->loc;
    if (low && !says_nothing(low) && !(low->text && str_eq(low->text, high->text)))
        leave_value(im, low, str_fmt(im->arena, "%s:%u overrides it", loc.file, loc.line));
}

/* A map's own values, and then those that `<<` brings in. Of a repeated key, the last counts. */
static void gather_values(struct importer *im, const struct yaml *map, struct map *seen,
                          yaml_nodes *out)
{
    struct arena *a = im->arena;
    struct map last = {0};
    yaml_nodes values = values_of(im, map);
    EACH (value, values)
        map_put(a, &last, bare_key(a, *value), *value);
    EACH (value, values) {
        const char *key = bare_key(a, *value);
        if (str_eq(key, "<<"))
            continue;
        if (map_get(&last, key) != *value)
            leave_outranked(im, *value, map_get(&last, key));
        else if (map_add(a, seen, key))
            PUSH(a, *out, *value);
    }
    EACH (value, values) {
        if (!str_eq((*value)->key->text, "<<"))
            continue;
        if ((*value)->kind != YAML_LIST)
            gather_values(im, *value, seen, out);
        else
            EACH (each, (*value)->items)
                gather_values(im, *each, seen, out);
    }
}

static struct yaml *merge(struct importer *im, const struct yaml *low, const struct yaml *high);

static void merge_map(struct importer *im, yaml_nodes lows, const struct yaml *high,
                      yaml_nodes *out)
{
    struct arena *a = im->arena;
    struct map seen = {0}, by_key = {0};
    yaml_nodes highs = {0};
    gather_values(im, high, &seen, &highs);
    EACH (value, lows) {
        map_put(a, &by_key, (*value)->key->text, *value);
        if (!map_get(&seen, (*value)->key->text))
            PUSH(a, *out, *value);
    }
    EACH (value, highs) {
        struct yaml *key = NEW(a, struct yaml);
        *key = *(*value)->key;
        key->text = bare_key(a, *value);
        const struct yaml *low = map_get(&by_key, key->text);
        if (str_ends((*value)->key->text, ":")) {
            leave_outranked(im, low, *value);
            low = NULL;
        }
        if (low && read_is_empty(*value)) {
            PUSH(a, *out, low);
            continue;
        }
        struct yaml *merged = merge(im, low, *value);
        merged->key = key;
        PUSH(a, *out, merged);
    }
}

/* `high` is as it was written, and `low` is a result of this function or NULL. */
static struct yaml *merge(struct importer *im, const struct yaml *low, const struct yaml *high)
{
    struct arena *a = im->arena;
    struct yaml *result = NEW(a, struct yaml);
    yaml_nodes lows = low && low->kind == high->kind ? low->items : (yaml_nodes){0};
    *result = *high;
    result->items = (yaml_nodes){0};
    if (!lows.n)
        leave_outranked(im, low, high);
    if (high->kind == YAML_MAP) {
        merge_map(im, lows, high, &result->items);
        return result;
    }
    EACH (item, high->items)
        PUSH(a, result->items, merge(im, NULL, *item));
    PUSH_ALL(a, result->items, lows);
    return result;
}

struct scopes {
    struct importer *im;
    struct diag *diag;
    struct map read;                         /* real paths */
    yaml_nodes configurations, environments; /* their sections, the lowest first */
};

static const struct yaml *written_key(struct arena *a, const struct yaml *map, const char *key)
{
    const struct yaml *value = read_key(map, key);
    return value ? value : read_key(map, str_fmt(a, "%s:", key));
}

static bool read_path(struct scopes *s, const char *path);

/* An earlier include outranks a later one, and the file that has them outranks all. */
static bool read_includes(struct scopes *s, const struct yaml *sections)
{
    struct importer *im = s->im;
    yaml_nodes items = items_of(im, written_key(im->arena, sections, "include"));
    for (size_t i = items.n; i-- > 0;) {
        const struct yaml *item = items.at[i];
        const struct yaml *name = item->kind == YAML_MAP ? read_key(item, "path") : item;
        const char *path = NULL;
        if (!name || read_key(item, "git") || strstr(str_or(name->text, ""), "://"))
            leave_value(im, item, "nothing is downloaded; name a copy on the command line");
        else if (read_key(item, "when"))
            leave_value(im, item, "its condition is Python; if it holds, name the file too");
        else if ((path = path_of(im, name)) && !fs_exists(path))
            leave_value(im, item, "there is no such file");
        else if (path && str_ends(path, ".lock"))
            leave_value(im, item, "Spack's lock files do not carry over");
        else if (path && !read_path(s, path))
            return diag_note(s->diag, "%s:%u includes it", item->loc.file, item->loc.line);
    }
    return true;
}

static bool has_a_section(struct arena *a, const struct yaml *document)
{
    strs known = str_split(a, SECTIONS, " ");
    EACH (value, document->items)
        if (strs_has(known, bare_key(a, *value)))
            return true;
    return !document->items.n;
}

static bool read_file(struct scopes *s, const char *path)
{
    struct importer *im = s->im;
    struct arena *a = im->arena;
    const struct yaml *document;
    if (!map_add(a, &s->read, path_real_or_same(a, path)))
        return true;
    if (!yaml_load_foreign(a, path, &document, s->diag))
        return false;
    const char *top = read_key(document, "spack") ? "spack" : "env";
    const struct yaml *environment = read_key(document, top);
    const struct yaml *sections = environment ? environment : document;
    if (sections->kind != YAML_MAP || (!environment && !has_a_section(a, document))) {
        diag_at(s->diag, sections->loc, "this is none of Spack's files");
        return diag_hint(s->diag,
                         "those start with a key such as `spack`, `packages` or `compilers`");
    }
    if (environment) {
        im->env_dir = path_dir(a, path_absolute(a, NULL, path));
        leave_other_keys(im, document, top);
    }
    if (!read_includes(s, sections))
        return false;
    PUSH(a, *(environment ? &s->environments : &s->configurations), sections);
    return true;
}

static bool read_path(struct scopes *s, const char *path)
{
    struct arena *a = s->im->arena;
    strs files = fs_is_dir(path) ? tree_glob(a, path, "*.yaml") : STRS(a, path);
    if (!files.n)
        diag_warn(s->diag, "the folder %s has no .yaml files", path);
    EACH (file, files)
        if (!read_file(s, *file))
            return false;
    return true;
}

bool read_scopes(struct importer *im, strs paths, struct diag *d)
{
    struct scopes s = {.im = im, .diag = d};
    EACH (path, paths)
        if (!read_path(&s, *path))
            return false;
    EACH (sections, s.configurations)
        im->sections = merge(im, im->sections, *sections);
    EACH (sections, s.environments)
        im->sections = merge(im, im->sections, *sections);
    return true;
}
