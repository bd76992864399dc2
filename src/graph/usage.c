#include "graph/usage.h"

#include "graph/apply.h"
#include "graph/env.h"
#include "graph/toolchain.h"
#include "util/fs.h"

bool usage_from_recipe(struct arena *a, const struct node *node, struct usage *out, struct diag *d)
{
    const struct recipe *recipe = node->today.recipe;
    struct applier ap = applier_for(a, node, d);
    *out = (struct usage){.summary = recipe->summary,
                          .description = recipe->description,
                          .homepage = recipe->homepage,
                          .category = recipe->category,
                          .licenses = recipe->licenses,
                          .env = apply_env(&ap, recipe->run_env),
                          .no_openhpc_variables = recipe->no_openhpc_variables};
    out->is_compiler = recipe_is_compiler(recipe);
    return !ap.failed;
}

/* A vendor moves folders from one release to the next, so a recipe lists them all. */
env_changes usage_of_host_copy(struct arena *a, const struct node *copy, env_changes declared)
{
    const struct recipe *recipe = copy->today.recipe;
    struct diag ignored = {.arena = a};
    struct applier ap = applier_for(a, copy, &ignored);
    env_changes own = {0}, all = {0};
    if (recipe && !recipe->releases.n)
        own = apply_env(&ap, recipe->run_env);
    EACH (change, own) {
        bool is_path = *str_or(change->value, "") == '/' && !strchr(change->value, ':');
        if (ap.failed || (is_path && !fs_exists(change->value)))
            continue;
        if (is_path)
            change->value = path_absolute(a, NULL, change->value);
        PUSH(a, all, *change);
    }
    PUSH_ALL(a, all, declared);
    return all;
}

json_t *usage_to_json(const struct usage *usage)
{
    json_t *object = json_object();
    json_put(object, "summary", usage->summary);
    json_put(object, "description", usage->description);
    json_put(object, "homepage", usage->homepage);
    json_put(object, "category", usage->category);
    json_object_set_new(object, "licenses", json_texts(usage->licenses));
    json_object_set_new(object, "env", env_to_json(usage->env));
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
    usage.env = env_from_json(a, json_object_get(value, "env"));
    return usage;
}
