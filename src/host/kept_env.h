/* No record has the values of an `env`, and the next command may run with another configuration.
 * So those that a modulefile was written with are kept beside it, in a file for each external's
 * hash or compiler's level. They are thus no easier to read than they were. */
#ifndef HPCPKG_HOST_KEPT_ENV_H
#define HPCPKG_HOST_KEPT_ENV_H

#include "recipe/recipe.h"
#include "util/map.h"

/* False, and *out as it was, if `dir` has none for that key. */
bool kept_env_read(struct arena *a, const char *dir, const char *key, env_changes *out);
/* A failure is no error: the module has its values, and a later one warns if they are unknown. */
void kept_env_write(struct arena *a, const char *dir, const char *key, env_changes env);
void kept_env_remove_others(struct arena *a, const char *dir, const struct map *keys);

#endif
