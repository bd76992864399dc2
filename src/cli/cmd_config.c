/* Printing the configuration in force. */
#include "cli/output.h"
#include "cli/session.h"
#include "util/url.h"

#include <ctype.h>
#include <fnmatch.h>

enum { COMMENT_COLUMN = 40 };

static json_t *as_written(const struct yaml *node)
{
    return json_text(node->text);
}

static void add_settings(struct arena *a, const struct yaml *node, const char *above, json_t *list)
{
    const char *path = str_fmt(a, "%s%s", above, node->key->text);
    if (node->kind == YAML_MAP) {
        EACH (member, node->items)
            add_settings(a, *member, str_fmt(a, "%s.", path), list);
        return;
    }
    struct loc loc = node->key->loc;
    json_array_append_new(list,
                          json_pack("{s:o, s:o, s:o, s:o}", "key", json_text(path), "value",
                                    read_as_json(node, as_written), "file", json_text(loc.file),
                                    "line", loc.file ? json_integer(loc.line) : json_null()));
}

static const char *scalar_text(struct arena *a, const char *text)
{
    bool plain = *text && !str_eq(text, "-") && !str_eq(text, "null");
    for (const char *c = text; plain && *c; c++)
        plain = isalnum((unsigned char)*c) || strchr("_./+-=", *c);
    return plain ? text : json_quoted(a, text);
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

static void print_setting(struct arena *a, const struct yaml *node, int indent)
{
    const char *start = str_fmt(a, "%*s%s:", indent, "", scalar_text(a, node->key->text));
    if (node->kind != YAML_MAP) {
        struct loc loc = node->key->loc;
        const char *origin = loc.file ? str_fmt(a, "# %s:%u", loc.file, loc.line) : "# default";
        printf("%-*s  %s\n", COMMENT_COLUMN - 2, str_fmt(a, "%s %s", start, value_text(a, node)),
               styled(a, stdout, STYLE_DIM, origin));
        return;
    }
    printf("%s%s\n", start, node->items.n ? "" : " {}");
    EACH (each, node->items)
        print_setting(a, *each, indent + 2);
}

/* What is printed may end up in a CI job's log or a bug report. */
static const struct yaml *without_secrets(struct arena *a, const struct yaml *node,
                                          const char *path)
{
    struct yaml *copy = NEW(a, struct yaml);
    *copy = *node;
    copy->items = (yaml_nodes){0};
    if (node->key)
        path = str_fmt(a, "%s/%s", path, node->key->text);
    EACH (item, node->items)
        PUSH(a, copy->items, without_secrets(a, *item, path));
    if (node->kind == YAML_TEXT && fnmatch("*/externals/env/*value", path, 0) == 0)
        copy->text = HIDDEN;
    else if (node->kind == YAML_TEXT && strstr(node->text, "://"))
        copy->text = url_hidden(a, node->text);
    return copy;
}

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    const struct yaml *all;
    if (!config_in_force(a, &s->config, s->call.words.n ? s->call.words.at[0] : NULL, &all,
                         s->diag))
        return false;
    all = without_secrets(a, all, "");
    if (given(s, OPT_JSON)) {
        json_t *list = json_array();
        EACH (each, all->items)
            add_settings(a, *each, "", list);
        return print_json(a, json_pack("{s:o, s:o, s:o}", "root", json_text(s->root), "files",
                                       json_texts(s->config.files), "settings", list));
    }
    if (!s->call.words.n) {
        puts(styled(a, stdout, STYLE_DIM, str_fmt(a, "# root: %s", s->root)));
        EACH (file, s->config.files)
            puts(styled(a, stdout, STYLE_DIM, str_fmt(a, "# read: %s", *file)));
    }
    EACH (each, all->items)
        print_setting(a, *each, 0);
    return true;
}

const struct command CMD_CONFIG = {
    .name = "config",
    .arguments = "[SETTING]",
    .summary = "Show the configuration, and which file set each value",
    .details =
        "SETTING picks a part of it. Paths are shown as written, and a relative one starts from "
        "the file named beside it. A URL's login and query, and the values in an external's `env`, "
        "are hidden.",
    .examples = "config\nconfig packages.ucx\nconfig -f stack.yaml",
    .options = OPT(JSON) | OPT(FILE),
    .most = 1,
    .needs = NEEDS_RECIPES,
    .run = run,
};
