/* Copies of recipes, for installs and mirrors to keep. */
#ifndef HPCPKG_RECIPE_COPY_H
#define HPCPKG_RECIPE_COPY_H

#include "recipe/recipe.h"

/* Puts in the repository `repo` a recipe with its tests, and the patches, scripts and shared parts
 * that it needs for a build of `archive`. What it extends goes inside it, so the copy stands alone.
 */
bool recipe_copy(struct arena *a, const struct recipe *recipe, const struct archive *archive,
                 const char *repo, struct diag *d);
/* What a copy holds in place of a recipe whose sources' URLs have a login or a
 * query. NULL for any other file. */
const char *recipe_public_text(struct arena *a, const char *path);

#endif
