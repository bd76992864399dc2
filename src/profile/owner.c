#include "profile/owner.h"

#include "graph/node.h"
#include "graph/prefix.h"
#include "util/fs.h"
#include "util/url.h"

/* The last part is left as it is, since a view is itself a link that moves. */
const char *owner_path(struct arena *a, const char *path)
{
    const char *dir = path_dir(a, path), *real = path_real(a, dir);
    return path_join(a, real ? real : owner_path(a, dir), path_base(path));
}

const char *owner_kind_name(enum owner_kind kind)
{
    static const char *const names[] = {"", "request", "stack", "view"};
    return names[kind];
}

const char *owner_label(const struct owner *owner)
{
    return str_or(owner->name, owner->path);
}

const char *owner_text(struct arena *a, const struct owner *owner)
{
    return owner->kind == OWNER_REQUEST
               ? "a direct request"
               : str_fmt(a, "the %s %s", owner_kind_name(owner->kind), owner_label(owner));
}

const char *view_trees_path(struct arena *a, const char *view)
{
    return path_join(a, path_dir(a, view), str_fmt(a, ".%s" VIEW_TREES_ENDING, path_base(view)));
}

/* A folder that is missing or empty may be where a file system has yet to be mounted, and on
 * another host the same path may be another disk's. */
bool owner_has_lapsed(struct arena *a, const struct owner *owner)
{
    strs names;
    if (owner->kind != OWNER_VIEW || !fs_is_absent(owner->path))
        return false;
    if (fs_is_dir(view_trees_path(a, owner->path)))
        return true;
    return str_eq(owner->host, fs_host_name()) &&
           fs_list(a, path_dir(a, owner->path), &names, &(struct diag){.arena = a}) && names.n;
}

/* JSON holds only UTF-8, and a path may be any bytes. */
static void put_path(struct arena *a, json_t *value, const char *path)
{
    struct buf escaped = {.arena = a};
    if (!path || str_is_utf8(path)) {
        json_put(value, "path", path);
        return;
    }
    for (const char *c = path; *c; c++)
        buf_fmt(&escaped, "%%%02x", (unsigned char)*c);
    json_put(value, "escaped_path", buf_text(&escaped));
}

json_t *owner_to_json(struct arena *a, const struct owner *owner)
{
    json_t *value = json_pack("{s:s}", "kind", owner_kind_name(owner->kind));
    json_put(value, "name", owner->name);
    put_path(a, value, owner->path);
    json_put(value, "settings", owner->settings);
    json_put(value, "host", owner->host);
    if (owner->is_retired)
        json_object_set_new(value, "retired", json_true());
    if (owner->settings_are_lost)
        json_object_set_new(value, "settings_lost", json_true());
    if (owner->ahead.n)
        json_object_set_new(value, "ahead", replacements_to_json(owner->ahead));
    if (owner->follows)
        json_object_set_new(value, "follows", json_integer(owner->follows));
    return value;
}

struct owner owner_from_json(struct arena *a, const json_t *value)
{
    const char *escaped = json_get(a, value, "escaped_path"), *kind = json_get(a, value, "kind");
    struct owner owner = {.name = json_get(a, value, "name"),
                          .path = escaped ? percent_decode(a, escaped) : json_get(a, value, "path"),
                          .is_retired = json_is_true(json_object_get(value, "retired")),
                          .settings = json_get(a, value, "settings"),
                          .settings_are_lost =
                              json_is_true(json_object_get(value, "settings_lost")),
                          .ahead = replacements_from_json(a, json_object_get(value, "ahead")),
                          .follows = json_count(value, "follows"),
                          .host = json_get(a, value, "host")};
    for (enum owner_kind each = OWNER_REQUEST; each <= OWNER_VIEW; each++)
        if (str_eq(kind, owner_kind_name(each)))
            owner.kind = each;
    return owner;
}

const char *replacement_id(struct arena *a, const struct replacement *r, bool successor)
{
    return str_fmt(a, "%s@%s/%.*s", r->name, successor ? r->successor_version : r->replaced_version,
                   SHORT_HASH, successor ? r->successor : r->replaced);
}

const char *replacements_find(replacements list, const char *hash)
{
    EACH (each, list)
        if (str_eq(each->replaced, hash))
            return each->successor;
    return NULL;
}

replacements replacements_then(struct arena *a, replacements first, replacements next)
{
    struct map moves = {0}, returning = {0};
    replacements all = {0};
    EACH (each, next) {
        map_put(a, &moves, each->replaced, each);
        map_add(a, &returning, each->successor);
    }
    EACH (each, first) {
        const struct replacement *onward = map_get(&moves, each->successor);
        if (map_get(&moves, each->replaced) || map_get(&returning, each->replaced))
            continue;
        PUSH(a, all, *each);
        if (onward) {
            all.at[all.n - 1].successor = onward->successor;
            all.at[all.n - 1].successor_version = onward->successor_version;
        }
    }
    PUSH_ALL(a, all, next);
    return all;
}

json_t *replacements_to_json(replacements list)
{
    json_t *array = json_array();
    EACH (each, list) {
        json_t *value = json_pack("{s:s, s:s, s:s, s:s, s:s, s:f}", "name", each->name, "replaced",
                                  each->replaced, "replaced_version", each->replaced_version,
                                  "successor", each->successor, "successor_version",
                                  each->successor_version, "since", each->since);
        json_put(value, "lacks", each->lacks);
        json_array_append_new(array, value);
    }
    return array;
}

static const char *text_of(struct arena *a, const json_t *object, const char *key)
{
    return str_or(json_get(a, object, key), "");
}

replacements replacements_from_json(struct arena *a, const json_t *array)
{
    replacements list = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *each = json_array_get(array, i);
        PUSH(a, list,
             {.name = text_of(a, each, "name"),
              .replaced = text_of(a, each, "replaced"),
              .successor = text_of(a, each, "successor"),
              .replaced_version = text_of(a, each, "replaced_version"),
              .successor_version = text_of(a, each, "successor_version"),
              .since = json_number_value(json_object_get(each, "since")),
              .lacks = json_get(a, each, "lacks")});
    }
    return list;
}
