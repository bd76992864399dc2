/* Changes to environment variables: what they do, and their JSON. */
#ifndef HPCPKG_GRAPH_ENV_H
#define HPCPKG_GRAPH_ENV_H

#include "recipe/recipe.h"
#include "util/json.h"

const char *env_action_name(enum env_action action);
/* `env` is a list of NAME=value lines. */
void env_apply(struct arena *a, strs *env, env_changes changes);
json_t *env_to_json(env_changes changes);
env_changes env_from_json(struct arena *a, const json_t *array);

#endif
