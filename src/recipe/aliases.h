/* A recipe's `aliases`: other spellings of its settings, such as Spack's, that a request may use.
 */
#ifndef HPCPKG_RECIPE_ALIASES_H
#define HPCPKG_RECIPE_ALIASES_H

#include "recipe/repos.h"
#include "spec/spec.h"

/* The spec in the recipes' own spelling. A term with no name speaks of `subject`, which may be
 * NULL. What a recipe understands as it stands is never changed. Nor is what has no equal, or what
 * the rest of its term contradicts: recipe_check_settings says what is wrong with those. */
struct spec aliases_apply(struct arena *a, struct repos *repos, const struct spec *spec,
                          const char *subject);
/* Likewise for what the configuration says of `all` packages, of which `subject` is one. */
struct spec aliases_apply_for_all(struct arena *a, struct repos *repos, const struct spec *spec,
                                  const char *subject);
/* Likewise for each of a list. Of two that then say the same, the second is dropped. */
spec_list aliases_apply_to_each(struct arena *a, struct repos *repos, spec_list specs);
/* If the recipe's aliases know the key of a setting that it refuses, sets an error that says what
 * to write, and returns true. */
bool aliases_explain(const struct recipe *recipe, const struct term *term,
                     const struct setting *setting, struct diag *d);

#endif
