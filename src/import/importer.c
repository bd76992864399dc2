/* Reading the values of Spack's files, and naming those that are left out. */
#include "import/importer.h"

#include "util/fs.h"

#include <ctype.h>
#include <stdlib.h>

void add_omission(struct importer *im, struct omission omission)
{
    struct arena scratch = {0}, *a = im->arena;
    const char *key = str_fmt(&scratch, "%s:%u:%s:%s", omission.loc.file, omission.loc.line,
                              omission.what, omission.why);
    if (!map_get(&im->said, key)) {
        map_add(a, &im->said, str_dup(a, key));
        PUSH(a, im->left_out, {omission.loc, str_dup(a, omission.what), str_dup(a, omission.why)});
    }
    arena_free(&scratch);
}

void leave_out(struct importer *im, const struct yaml *at, const char *what, const char *why, ...)
{
    struct arena *a = im->arena;
    struct loc loc = at->key && at->kind != YAML_TEXT ? at->key->loc : at->loc;
    va_list values;
    va_start(values, why);
    const char *reason = str_vfmt(a, why, values);
    va_end(values);
    add_omission(im, (struct omission){loc, what, reason});
}

/* One line that shows a value, cut short if it is long. */
static const char *outline(struct arena *a, const struct yaml *node, unsigned depth)
{
    enum { MOST_ITEMS = 8, DEEPEST = 2 };
    strs parts = {0};
    if (node->kind == YAML_TEXT)
        return str_replace_chars(a, str_trim(a, node->text), "\r\n", " ");
    EACH (item, node->items) {
        const char *value =
            depth < DEEPEST && parts.n < MOST_ITEMS ? outline(a, *item, depth + 1) : NULL;
        PUSH(a, parts,
             value && (*item)->key ? str_fmt(a, "%s: %s", (*item)->key->text, value)
                                   : str_or(value, "..."));
        if (!value)
            break;
    }
    return str_fmt(a, node->kind == YAML_MAP ? "{%s}" : "[%s]", strs_join(a, parts, ", "));
}

void leave_value(struct importer *im, const struct yaml *node, const char *why)
{
    const char *value = outline(im->arena, node, 0);
    leave_out(im, node, node->key ? str_fmt(im->arena, "%s: %s", node->key->text, value) : value,
              "%s", why);
}

bool says_nothing(const struct yaml *node)
{
    return read_is_empty(node) || (node->kind != YAML_TEXT && !node->items.n);
}

void leave_other_keys(struct importer *im, const struct yaml *map, const char *known)
{
    strs keys = str_split(im->arena, known, " ");
    yaml_nodes values = values_of(im, map);
    EACH (value, values)
        if (!says_nothing(*value) && !strs_has(keys, (*value)->key->text))
            leave_value(im, *value, "it has no equal in this place");
}

yaml_nodes values_of(struct importer *im, const struct yaml *map)
{
    if (!says_nothing(map) && map->kind != YAML_MAP)
        leave_value(im, map, "a map of keys and values belongs here");
    return map && map->kind == YAML_MAP ? map->items : (yaml_nodes){0};
}

yaml_nodes items_of(struct importer *im, const struct yaml *list)
{
    yaml_nodes items = {0};
    if (says_nothing(list))
        return items;
    if (list->kind == YAML_MAP)
        leave_value(im, list, "a list belongs here");
    else if (list->kind == YAML_TEXT)
        PUSH(im->arena, items, list);
    else
        EACH (item, list->items)
            if (!read_is_empty(*item))
                PUSH(im->arena, items, *item);
    return items;
}

const char *text_of(struct importer *im, const struct yaml *node)
{
    if (!says_nothing(node) && node->kind != YAML_TEXT)
        leave_value(im, node, "text belongs here");
    return says_nothing(node) ? NULL : node->text;
}

enum truth truth_of(struct importer *im, const struct yaml *node)
{
    struct reader r = {.arena = im->arena, .diag = &(struct diag){.arena = im->arena}};
    bool on = read_bool(&r, node, false);
    if (r.failed)
        leave_value(im, node, "true or false belongs here");
    return !node || r.failed ? TRUTH_NONE : on ? TRUTH_ON : TRUTH_OFF;
}

static const char *variable_value(const struct importer *im, const char *name)
{
    return str_eq(name, "env")     ? im->env_dir
           : str_eq(name, "spack") ? getenv("SPACK_ROOT")
           : str_eq(name, "user")  ? getenv("USER")
                                   : getenv(name);
}

const char *expanded_text_of(struct importer *im, const struct yaml *node)
{
    struct arena *a = im->arena;
    struct buf out = {.arena = a};
    const char *text = text_of(im, node);
    for (const char *c = text; c && *c;) {
        if (*c != '$') {
            buf_char(&out, *c++);
            continue;
        }
        const char *start = c + 1 + (c[1] == '{'), *end = start;
        while (isalnum((unsigned char)*end) || *end == '_')
            end++;
        const char *name = str_ndup(a, start, (size_t)(end - start)),
                   *value = variable_value(im, name);
        if (!value) {
            leave_value(im, node, str_fmt(a, "$%s is not set", name));
            return NULL;
        }
        buf_add(&out, value);
        c = end + (c[1] == '{' && *end == '}');
    }
    return text ? buf_text(&out) : NULL;
}

const char *path_of(struct importer *im, const struct yaml *node)
{
    const char *text = expanded_text_of(im, node);
    return text ? path_absolute(im->arena, path_dir(im->arena, node->loc.file), text) : NULL;
}

struct imported_package *package_called(struct importer *im, const char *name)
{
    struct imported_package *package = map_get(&im->packages_by_name, name);
    if (!package) {
        package = NEW(im->arena, struct imported_package);
        package->name = name;
        map_put(im->arena, &im->packages_by_name, name, package);
        PUSH(im->arena, im->packages, package);
    }
    return package;
}
