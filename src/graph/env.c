#include "graph/env.h"

#include "util/proc.h"

static const char *const ACTIONS[] = {"set", "prepend", "append", "unset"};

const char *env_action_name(enum env_action action)
{
    return ACTIONS[action];
}

bool env_adds_item(const struct env_change *change)
{
    return change->action == ENV_PREPEND || change->action == ENV_APPEND;
}

static const char *value_after(struct arena *a, const char *old, const struct env_change *change)
{
    if (change->action == ENV_UNSET)
        return NULL;
    if (change->action == ENV_SET || !old || !*old)
        return change->value;
    return change->action == ENV_PREPEND
               ? str_fmt(a, "%s%s%s", change->value, change->separator, old)
               : str_fmt(a, "%s%s%s", old, change->separator, change->value);
}

static void store(struct arena *a, strs *env, const char *name, const char *value)
{
    if (value)
        env_set(a, env, name, value);
    else
        env_unset(env, name);
}

void env_apply(struct arena *a, strs *env, env_changes changes)
{
    EACH (change, changes)
        store(a, env, change->name, value_after(a, env_get(*env, change->name), change));
}

/* Words in a list of flags may repeat, so only the items of a search path are moved. */
const char *env_after_load(struct arena *a, const char *old, const struct env_change *change)
{
    if (!env_adds_item(change) || !old || !*old || !str_eq(change->separator, ":"))
        return value_after(a, old, change);
    struct buf path = {.arena = a};
    size_t length = strlen(change->value);
    buf_add(&path, change->action == ENV_PREPEND ? change->value : "");
    for (const char *item = old, *end = old; *end; item = end + 1) {
        end = strchrnul(item, ':');
        int size = (int)(end - item);
        if ((size_t)size != length || memcmp(item, change->value, length) != 0)
            buf_fmt(&path, change->action == ENV_PREPEND ? ":%.*s" : "%.*s:", size, item);
    }
    buf_add(&path, change->action == ENV_APPEND ? change->value : "");
    return buf_text(&path);
}

void env_load(struct arena *a, strs *env, env_changes changes)
{
    EACH (change, changes) {
        const char *old = env_get(*env, change->name), *value = env_after_load(a, old, change);
        if (env_adds_item(change) && str_eq(change->name, MANPATH) && !*str_or(old, ""))
            value = str_fmt(a, "%s:", value);
        store(a, env, change->name, value);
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

static env_changes read_changes(struct arena *a, const json_t *array)
{
    env_changes changes = {0};
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        for (size_t action = 0; action < COUNT(ACTIONS); action++)
            if (str_eq(json_string_value(json_object_get(item, "action")), ACTIONS[action]))
                PUSH(a, changes,
                     {.action = (enum env_action)action,
                      .name = str_or(json_get(a, item, "name"), "_"),
                      .value = json_get(a, item, "value"),
                      .separator = str_or(json_get(a, item, "separator"), ":")});
    }
    return changes;
}

env_changes env_from_json(struct arena *a, const json_t *array)
{
    env_changes changes = read_changes(a, array);
    EACH (change, changes)
        change->value = str_or(change->value, "");
    return changes;
}

env_changes env_private_from_json(struct arena *a, const json_t *array)
{
    env_changes changes = read_changes(a, array);
    EACH (change, changes)
        change->is_private = true;
    return changes;
}
