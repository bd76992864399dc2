/* The first draft of a recipe, from what a source archive says of itself. Nothing in it is run. */
#ifndef HPCPKG_DRAFT_DRAFT_H
#define HPCPKG_DRAFT_DRAFT_H

#include "recipe/repos.h"

struct draft_source {
    const char *url, *sha256;
    const char *name, *version;
};

/* Sets whichever of the name and the version is NULL, if the URL tells it. */
void draft_identify(struct arena *a, struct draft_source *source);
/* The recipe's text, for the source unpacked in `dir`, which supplies a name or version that is
 * still NULL. What its author has to see to comes as warnings. The index must be open. */
bool draft_recipe(struct arena *a, struct repos *repos, struct draft_source *source,
                  const char *dir, const char **out, struct diag *d);

#endif
