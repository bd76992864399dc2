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

static void read_suffix(struct reader *r, struct module_rule *rule)
{
    rule->text = str_or(read_text(r, rule->written), "");
    if (!is_suffix(rule->text))
        read_fail(r, rule->written, "a suffix holds only letters, digits, `.`, `_` and `-`");
}

static void read_notice(struct reader *r, struct module_rule *rule)
{
    rule->text = str_trim(r->arena, str_or(read_prose(r, rule->written), ""));
}

static void read_env(struct reader *r, struct module_rule *rule)
{
    rule->env = load_env(r, &(struct recipe){.name = "`modules.env`"}, rule->written);
}

/* A map whose keys are specs. An empty value takes back what an earlier file has said. */
static module_rules read_keyed_rules(struct reader *r, const struct yaml *map,
                                     void (*read_value)(struct reader *, struct module_rule *))
{
    module_rules read = {0};
    yaml_nodes values = read_map(r, map);
    EACH (value, values) {
        struct module_rule rule = {.spec = load_spec(r, (*value)->key),
                                   .written = read_is_empty(*value) ? NULL : *value,
                                   .loc = (*value)->key->loc};
        read_value(r, &rule);
        PUSH(r->arena, read, rule);
    }
    return read;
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

module_rule_list module_settings_rules(struct arena *a, const struct module_settings *m)
{
    const module_rules lists[] = {m->defaults, m->exclude, m->core,
                                  m->suffixes, m->env,     m->notices};
    module_rule_list all = {0};
    for (size_t i = 0; i < COUNT(lists); i++)
        EACH (rule, lists[i])
            PUSH(a, all, rule);
    return all;
}

struct module_settings module_settings_read(struct reader *r, const struct yaml *map)
{
    struct module_settings s = {.given = map != NULL};
    read_keys(r, map,
              "layout defaults exclude suffixes autoload hide_dependencies ld_library_path "
              "openhpc_variables families level core env notices");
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
    s.suffixes = read_keyed_rules(r, read_key(map, "suffixes"), read_suffix);
    s.env = read_keyed_rules(r, read_key(map, "env"), read_env);
    s.notices = read_keyed_rules(r, read_key(map, "notices"), read_notice);
    return s;
}

static json_t *rules_to_json(struct arena *a, module_rules list)
{
    json_t *array = json_array();
    EACH (rule, list)
        json_array_append_new(array, json_text(spec_text(a, &rule->spec)));
    return array;
}

static json_t *keyed_rules_to_json(struct arena *a, module_rules list)
{
    json_t *object = json_object();
    EACH (rule, list)
        json_object_set_new(object, spec_text(a, &rule->spec),
                            rule->text      ? json_text(rule->text)
                            : rule->written ? read_as_json(rule->written, read_text_as_json)
                                            : json_array());
    return object;
}

json_t *module_settings_to_json(struct arena *a, const struct module_settings *settings)
{
    json_t *object = json_object();
    json_put(object, "layout", settings->hierarchical ? "hierarchical" : "flat");
    json_object_set_new(object, "defaults", rules_to_json(a, settings->defaults));
    json_object_set_new(object, "exclude", rules_to_json(a, settings->exclude));
    json_object_set_new(object, "suffixes", keyed_rules_to_json(a, settings->suffixes));
    json_put(object, "autoload", settings->autoload_all ? "all" : "needed");
    json_object_set_new(object, "hide_dependencies", json_boolean(!settings->show_dependencies));
    json_object_set_new(object, "ld_library_path", json_boolean(!settings->no_library_path));
    json_object_set_new(object, "openhpc_variables", json_boolean(!settings->no_openhpc_variables));
    json_object_set_new(object, "families", json_texts(module_settings_families(a, settings)));
    json_put(object, "level", module_settings_level(settings));
    json_object_set_new(object, "core", rules_to_json(a, settings->core));
    json_object_set_new(object, "env", keyed_rules_to_json(a, settings->env));
    json_object_set_new(object, "notices", keyed_rules_to_json(a, settings->notices));
    return object;
}
