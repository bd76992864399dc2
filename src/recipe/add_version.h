/* Writes a new version into a site's recipe, leaving the rest of the file as its author wrote it.
 */
#ifndef HPCPKG_RECIPE_ADD_VERSION_H
#define HPCPKG_RECIPE_ADD_VERSION_H

#include "recipe/repos.h"

/* The repository that a version of `name` is written to: the one that has its recipe, or for a
 * built-in recipe the first. It fails if there is none but the built-in one. */
bool add_version_choose_repo(const struct repos *repos, const char *name, const struct repo **out,
                             struct diag *d);
/* The version's entry under `versions`. Its source is unpacked, or not, as the newest one's is.
 * `quote` goes round each key. */
const char *add_version_entry(struct arena *a, const struct recipe *recipe, const char *version,
                              const char *sha256, const char *quote);
/* A repository that lacks the recipe gets one that extends it. The file changes only if it then
 * loads, with this checksum for the version. `path` gets its name. */
bool add_version(struct arena *a, const struct repo *repo, const struct recipe *recipe,
                 const char *version, const char *sha256, const char **path, struct diag *d);

#endif
