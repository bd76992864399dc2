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

static void merge_rules(struct reader *r, const struct yaml *list, module_rules *out)
{
    yaml_nodes nodes = read_list(r, list);
    if (list)
        *out = (module_rules){0};
    EACH (node, nodes)
        PUSH(r->arena, *out, {.spec = load_spec(r, *node), .loc = (*node)->loc});
}

/* Environment Modules reads `+ ~ @ = :` in a name as syntax of its own. */
static bool is_suffix(const char *text)
{
    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("._-", *c))
            return false;
    return true;
}

static void merge_suffix(struct reader *r, const struct yaml *value, module_rules *suffixes)
{
    struct arena *a = r->arena;
    struct module_rule rule = {load_spec(r, value->key), str_or(read_text(r, value), ""),
                               value->key->loc};
    if (!is_suffix(rule.suffix))
        read_fail(r, value, "a suffix holds only letters, digits, `.`, `_` and `-`");
    EACH (known, *suffixes)
        if (str_eq(spec_text(a, &known->spec), spec_text(a, &rule.spec))) {
            *known = rule;
            return;
        }
    PUSH(a, *suffixes, rule);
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

void module_settings_merge(struct reader *r, struct module_settings *settings,
                           const struct yaml *map)
{
    const struct yaml *node;
    settings->given |= map != NULL;
    read_keys(r, map,
              "layout defaults exclude suffixes autoload hide_dependencies ld_library_path "
              "openhpc_variables families level core");
    if ((node = read_key(map, "layout")))
        settings->hierarchical = read_choice(r, node, "flat hierarchical");
    if ((node = read_key(map, "autoload")))
        settings->autoload_all = read_choice(r, node, "needed all");
    if ((node = read_key(map, "families")))
        settings->families = read_virtuals(r, node);
    if ((node = read_key(map, "level")))
        settings->level = read_virtual(r, node);
    settings->show_dependencies =
        !read_bool(r, read_key(map, "hide_dependencies"), !settings->show_dependencies);
    settings->no_openhpc_variables =
        !read_bool(r, read_key(map, "openhpc_variables"), !settings->no_openhpc_variables);
    settings->no_library_path =
        !read_bool(r, read_key(map, "ld_library_path"), !settings->no_library_path);
    merge_rules(r, read_key(map, "defaults"), &settings->defaults);
    merge_rules(r, read_key(map, "exclude"), &settings->exclude);
    merge_rules(r, read_key(map, "core"), &settings->core);
    yaml_nodes suffixes = read_map(r, read_key(map, "suffixes"));
    EACH (suffix, suffixes)
        merge_suffix(r, *suffix, &settings->suffixes);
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
