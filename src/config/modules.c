#include "config/modules.h"

#include "recipe/load.h"

#include <ctype.h>

/* The default of both `families` and `level`. Recipes say which packages provide it. */
#define USUAL_VIRTUAL "mpi"

strs module_settings_families(struct arena *a, const struct module_settings *settings)
{
    return settings->families ? *settings->families : STRS(a, USUAL_VIRTUAL);
}

const char *module_settings_level(const struct module_settings *settings)
{
    return str_or(settings->level, USUAL_VIRTUAL);
}

static module_rules read_rules(struct reader *r, const struct yaml *list)
{
    module_rules read = {0};
    yaml_nodes nodes = read_list(r, list);
    EACH (node, nodes)
        PUSH(r->arena, read, {.spec = load_spec(r, *node), .loc = (*node)->loc});
    return read;
}

/* Environment Modules reads `+ ~ @ = :` in a name as syntax of its own. */
static bool is_suffix(const char *text)
{
    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("._-", *c))
            return false;
    return true;
}

static struct module_rule read_suffix(struct reader *r, const struct yaml *value)
{
    struct module_rule rule = {.spec = load_spec(r, value->key), .loc = value->key->loc};
    rule.suffix = str_or(read_text(r, value), "");
    if (!is_suffix(rule.suffix))
        read_fail(r, value, "a suffix holds only letters, digits, `.`, `_` and `-`");
    return rule;
}

static const char *read_virtual(struct reader *r, const struct yaml *node)
{
    const char *name = str_or(read_text(r, node), "");
    if (!spec_is_name(name))
        read_fail(r, node, "`%s` is not the name of a virtual package", name);
    return name;
}

static const strs *read_virtuals(struct reader *r, const struct yaml *list)
{
    strs *names = NEW(r->arena, strs);
    yaml_nodes nodes = read_list(r, list);
    EACH (node, nodes)
        strs_add_once(r->arena, names, read_virtual(r, *node));
    return names;
}

struct module_settings module_settings_read(struct reader *r, const struct yaml *map)
{
    struct module_settings s = {.given = map != NULL};
    read_keys(r, map,
              "layout defaults exclude suffixes autoload hide_dependencies ld_library_path "
              "openhpc_variables families level core");
    s.hierarchical = read_choice(r, read_key(map, "layout"), "flat hierarchical");
    s.autoload_all = read_choice(r, read_key(map, "autoload"), "needed all");
    if (read_key(map, "families"))
        s.families = read_virtuals(r, read_key(map, "families"));
    if (read_key(map, "level"))
        s.level = read_virtual(r, read_key(map, "level"));
    s.show_dependencies = !read_bool(r, read_key(map, "hide_dependencies"), true);
    s.no_openhpc_variables = !read_bool(r, read_key(map, "openhpc_variables"), true);
    s.no_library_path = !read_bool(r, read_key(map, "ld_library_path"), true);
    s.defaults = read_rules(r, read_key(map, "defaults"));
    s.exclude = read_rules(r, read_key(map, "exclude"));
    s.core = read_rules(r, read_key(map, "core"));
    yaml_nodes suffixes = read_map(r, read_key(map, "suffixes"));
    EACH (suffix, suffixes)
        PUSH(r->arena, s.suffixes, read_suffix(r, *suffix));
    return s;
}

static json_t *rules_to_json(struct arena *a, module_rules list)
{
    json_t *array = json_array();
    EACH (rule, list)
        json_array_append_new(array, json_text(spec_text(a, &rule->spec)));
    return array;
}

json_t *module_settings_to_json(struct arena *a, const struct module_settings *settings)
{
    json_t *object = json_object(), *suffixes = json_object();
    EACH (rule, settings->suffixes)
        json_put(suffixes, spec_text(a, &rule->spec), rule->suffix);
    json_put(object, "layout", settings->hierarchical ? "hierarchical" : "flat");
    json_object_set_new(object, "defaults", rules_to_json(a, settings->defaults));
    json_object_set_new(object, "exclude", rules_to_json(a, settings->exclude));
    json_object_set_new(object, "suffixes", suffixes);
    json_put(object, "autoload", settings->autoload_all ? "all" : "needed");
    json_object_set_new(object, "hide_dependencies", json_boolean(!settings->show_dependencies));
    json_object_set_new(object, "ld_library_path", json_boolean(!settings->no_library_path));
    json_object_set_new(object, "openhpc_variables", json_boolean(!settings->no_openhpc_variables));
    json_object_set_new(object, "families", json_texts(module_settings_families(a, settings)));
    json_put(object, "level", module_settings_level(settings));
    json_object_set_new(object, "core", rules_to_json(a, settings->core));
    return object;
}
