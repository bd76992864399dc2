#include "graph/usage.h"

#include "graph/apply.h"

bool usage_from_recipe(struct arena *a, const struct node *node, struct usage *out, struct diag *d)
{
    const struct recipe *recipe = node->recipe;
    struct applier ap = applier_for(a, node, d);
    *out = (struct usage){.summary = recipe->summary,
                          .description = recipe->description,
                          .homepage = recipe->homepage,
                          .category = recipe->category,
                          .licenses = recipe->licenses,
                          .env = apply_env(&ap, recipe->run_env),
                          .no_openhpc_variables = recipe->no_openhpc_variables};
    for (size_t i = 0; i < LANG_COUNT; i++)
        out->is_compiler |= recipe->detect.compilers[i].n > 0;
    return !ap.failed;
}

json_t *usage_to_json(struct arena *a, const struct usage *usage)
{
    json_t *object = json_object(), *env = json_array();
    strs actions = str_split(a, ENV_ACTION_NAMES, " ");
    EACH (change, usage->env) {
        json_t *item = json_object();
        json_put(item, "action", actions.at[change->action]);
        json_put(item, "name", change->name);
        json_put(item, "value", change->value);
        json_put(item, "separator", change->separator);
        json_array_append_new(env, item);
    }
    json_put(object, "summary", usage->summary);
    json_put(object, "description", usage->description);
    json_put(object, "homepage", usage->homepage);
    json_put(object, "category", usage->category);
    json_object_set_new(object, "licenses", json_texts(usage->licenses));
    json_object_set_new(object, "env", env);
    json_object_set_new(object, "openhpc_variables", json_boolean(!usage->no_openhpc_variables));
    if (usage->is_compiler)
        json_object_set_new(object, "compiler", json_true());
    return object;
}

struct usage usage_from_json(struct arena *a, const json_t *value)
{
    struct usage usage = {.summary = json_get(a, value, "summary"),
                          .description = json_get(a, value, "description"),
                          .homepage = json_get(a, value, "homepage"),
                          .category = json_get(a, value, "category"),
                          .licenses = json_strs(a, json_object_get(value, "licenses"))};
    usage.no_openhpc_variables = json_is_false(json_object_get(value, "openhpc_variables"));
    usage.is_compiler = json_is_true(json_object_get(value, "compiler"));
    const json_t *env = json_object_get(value, "env");
    strs actions = str_split(a, ENV_ACTION_NAMES, " ");
    for (size_t i = 0; i < json_array_size(env); i++) {
        const json_t *item = json_array_get(env, i);
        for (size_t action = 0; action < actions.n; action++)
            if (str_eq(json_get(a, item, "action"), actions.at[action]))
                PUSH(a, usage.env,
                     {.action = (enum env_action)action,
                      .name = str_or(json_get(a, item, "name"), "_"),
                      .value = str_or(json_get(a, item, "value"), ""),
                      .separator = str_or(json_get(a, item, "separator"), ":")});
    }
    return usage;
}
