/* The configuration in force, merged from the files' YAML so that it knows no key by name. */
#include "cli/output.h"
#include "cli/session.h"
#include "util/fs.h"

#include <ctype.h>

enum { COMMENT_COLUMN = 40 };

/* A map merged from several files, or the value that one of them gave. */
struct merged {
    const char *key;
    const struct yaml *value; /* NULL for a map */
    VEC(struct merged *) members;
};

static struct merged *member(const struct merged *map, const char *key)
{
    EACH (each, map->members)
        if (str_eq((*each)->key, key))
            return *each;
    return NULL;
}

static void merge(struct arena *a, struct merged *into, const struct yaml *from)
{
    into->value = from->kind == YAML_MAP ? NULL : from;
    if (into->value) {
        into->members.n = 0;
        return;
    }
    EACH (item, from->items) {
        const char *key = (*item)->key->text;
        struct merged *known = member(into, key);
        if (!read_key(from, key))
            continue;
        if (!known) {
            known = NEW(a, struct merged);
            known->key = key;
            PUSH(a, into->members, known);
        }
        merge(a, known, *item);
    }
}

static bool merge_all(struct session *s, struct merged *out)
{
    struct arena *a = s->arena;
    const struct yaml *document;
    struct config usual;
    config_init(a, &usual);
    const char *defaults =
        json_compact(a, json_pack("{s:o, s:o}", "repos", json_texts(usual.repos), "modules",
                                  module_settings_to_json(a, &usual.modules)));
    if (!yaml_parse(a, NULL, defaults, strlen(defaults), &document, s->diag))
        return false;
    merge(a, out, document);
    EACH (file, s->config.files) {
        if (!yaml_load(a, *file, &document, s->diag))
            return false;
        merge(a, out, document);
    }
    return true;
}

static json_t *value_json(const struct yaml *node)
{
    if (node->kind == YAML_TEXT)
        return json_text(node->text);
    json_t *all = node->kind == YAML_LIST ? json_array() : json_object();
    EACH (item, node->items)
        if (node->kind == YAML_LIST)
            json_array_append_new(all, value_json(*item));
        else
            json_object_set_new(all, (*item)->key->text, value_json(*item));
    return all;
}

static void add_settings(struct arena *a, const struct merged *node, const char *path, json_t *list)
{
    EACH (each, node->members)
        add_settings(a, *each, path ? str_fmt(a, "%s.%s", path, (*each)->key) : (*each)->key, list);
    if (!node->value)
        return;
    struct loc loc = node->value->key->loc;
    json_array_append_new(list, json_pack("{s:o, s:o, s:o, s:o}", "key", json_text(path), "value",
                                          value_json(node->value), "file", json_text(loc.file),
                                          "line", loc.file ? json_integer(loc.line) : json_null()));
}

/* A JSON string is a YAML one too. */
static const char *scalar_text(struct arena *a, const char *text)
{
    bool plain = *text && !str_eq(text, "-") && !str_eq(text, "null");
    for (const char *c = text; plain && *c; c++)
        plain = isalnum((unsigned char)*c) || strchr("_./+-=", *c);
    if (plain)
        return text;
    const char *list = json_compact(a, json_pack("[o]", json_text(text)));
    return str_ndup(a, list + 1, strlen(list) - 2);
}

static const char *value_text(struct arena *a, const struct yaml *node)
{
    strs items = {0};
    if (node->kind == YAML_TEXT)
        return scalar_text(a, node->text);
    EACH (item, node->items)
        PUSH(a, items,
             node->kind == YAML_LIST
                 ? value_text(a, *item)
                 : str_fmt(a, "%s: %s", scalar_text(a, (*item)->key->text), value_text(a, *item)));
    return str_fmt(a, node->kind == YAML_LIST ? "[%s]" : "{%s}", strs_join(a, items, ", "));
}

static void print_setting(struct arena *a, const struct merged *node, int indent)
{
    const char *start = str_fmt(a, "%*s%s:", indent, "", scalar_text(a, node->key));
    if (node->value) {
        struct loc loc = node->value->key->loc;
        const char *origin = loc.file ? str_fmt(a, "# %s:%u", loc.file, loc.line) : "# default";
        printf("%-*s  %s\n", COMMENT_COLUMN - 2,
               str_fmt(a, "%s %s", start, value_text(a, node->value)),
               styled(a, stdout, STYLE_DIM, origin));
        return;
    }
    printf("%s%s\n", start, node->members.n ? "" : " {}");
    EACH (each, node->members)
        print_setting(a, *each, indent + 2);
}

/* Leaves only what lies under a dotted path, whose keys may hold dots themselves. */
static bool narrow(struct session *s, struct merged *map, const char *path)
{
    strs keys = {0};
    EACH (each, map->members) {
        const char *rest = str_after(path, (*each)->key);
        PUSH(s->arena, keys, (*each)->key);
        if (rest && (!*rest || *rest == '.')) {
            map->members.at[0] = *each;
            map->members.n = 1;
            return !*rest || narrow(s, map->members.at[0], rest + 1);
        }
    }
    diag_fail(s->diag, "nothing sets `%s`", s->call.words.at[0]);
    return keys.n &&
           diag_suggest(s->diag, str_ndup(s->arena, path, strcspn(path, ".")), keys, "keys");
}

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    struct merged all = {0};
    if (!merge_all(s, &all) || (s->call.words.n && !narrow(s, &all, s->call.words.at[0])))
        return false;
    if (given(s, OPT_JSON)) {
        json_t *list = json_array();
        add_settings(a, &all, NULL, list);
        return print_json(a, json_pack("{s:o, s:o, s:o}", "root", json_text(s->root), "files",
                                       json_texts(s->config.files), "settings", list));
    }
    if (!s->call.words.n) {
        puts(styled(a, stdout, STYLE_DIM, str_fmt(a, "# root: %s", s->root)));
        EACH (file, s->config.files)
            puts(styled(a, stdout, STYLE_DIM, str_fmt(a, "# read: %s", *file)));
    }
    EACH (each, all.members)
        print_setting(a, *each, 0);
    return true;
}

const struct command CMD_CONFIG = {
    .name = "config",
    .arguments = "[SETTING]",
    .summary = "Show the configuration, and which file set each value",
    .details =
        "SETTING picks a part of it. Paths are shown as written, and a relative one starts from "
        "the file named beside it.",
    .examples = "config\nconfig packages.ucx",
    .options = OPT(JSON),
    .most = 1,
    .needs = NEEDS_RECIPES,
    .run = run,
};
