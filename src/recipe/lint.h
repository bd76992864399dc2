/* Mistakes in a recipe that loading it does not catch, as they take other files to see. */
#ifndef HPCPKG_RECIPE_LINT_H
#define HPCPKG_RECIPE_LINT_H

#include "recipe/repos.h"

typedef VEC(struct diag) lint_problems;

/* Appends what is wrong with the recipe `name`. The repositories' index must be fresh.
 * `declared` are the packages that the site has externals of, which need no recipe. */
void lint_recipe(struct arena *a, struct repos *repos, const char *name, strs declared,
                 lint_problems *out);
/* Appends what is wrong with the repositories apart from their recipes. */
void lint_repos(struct arena *a, struct repos *repos, lint_problems *out);

#endif
