#include "graph/env.h"

#include "util/proc.h"

static const char *const ACTIONS[] = {"set", "prepend", "append", "unset"};

const char *env_action_name(enum env_action action)
{
    return ACTIONS[action];
}

void env_apply(struct arena *a, strs *env, env_changes changes)
{
    EACH (c, changes) {
        const char *old = env_get(*env, c->name), *value = c->value;
        if (old && *old && c->action == ENV_PREPEND)
            value = str_fmt(a, "%s%s%s", value, c->separator, old);
        if (old && *old && c->action == ENV_APPEND)
            value = str_fmt(a, "%s%s%s", old, c->separator, value);
        if (c->action == ENV_UNSET)
            env_unset(env, c->name);
        else
            env_set(a, env, c->name, value);
    }
}

json_t *env_to_json(env_changes changes)
{
    json_t *array = json_array();
    EACH (change, changes) {
        json_t *item = json_object();
        json_put(item, "action", ACTIONS[change->action]);
        json_put(item, "name", change->name);
        json_put(item, "value", change->value);
        json_put(item, "separator", change->separator);
        json_array_append_new(array, item);
    }
    return array;
}

env_changes env_from_json(struct arena *a, const json_t *array)
{
    env_changes changes = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        for (size_t action = 0; action < COUNT(ACTIONS); action++)
            if (str_eq(json_string_value(json_object_get(item, "action")), ACTIONS[action]))
                PUSH(a, changes,
                     {.action = (enum env_action)action,
                      .name = str_or(json_get(a, item, "name"), "_"),
                      .value = str_or(json_get(a, item, "value"), ""),
                      .separator = str_or(json_get(a, item, "separator"), ":")});
    }
    return changes;
}
