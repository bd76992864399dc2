/* Changes to environment variables: what they do, and their JSON. */
#ifndef HPCPKG_GRAPH_ENV_H
#define HPCPKG_GRAPH_ENV_H

#include "recipe/recipe.h"
#include "util/json.h"

/* Once this is set, `man` looks at the system's own pages only if it has an empty item. */
#define MANPATH "MANPATH"

const char *env_action_name(enum env_action action);
/* Whether the change is a prepend or an append. */
bool env_adds_item(const struct env_change *change);
/* `env` is a list of NAME=value lines. */
void env_apply(struct arena *a, strs *env, env_changes changes);
/* A variable's value after a module's change, where NULL stands for one that is not set. Unlike in
 * a build, an item that a search path holds already is moved, and not repeated. */
const char *env_after_load(struct arena *a, const char *old, const struct env_change *change);
/* As env_apply, in the way of a module. */
void env_load(struct arena *a, strs *env, env_changes changes);
json_t *env_to_json(env_changes changes);
env_changes env_from_json(struct arena *a, const json_t *array);
/* As env_from_json, for changes whose values may be withheld; see graph/private.h. */
env_changes env_private_from_json(struct arena *a, const json_t *array);

#endif
