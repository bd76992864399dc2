/* The first draft of a recipe, guessed from a source archive. */
#ifndef HPCPKG_RECIPE_DRAFT_H
#define HPCPKG_RECIPE_DRAFT_H

#include "util/diag.h"

struct draft_source {
    const char *url, *sha256;
    const char *name, *version;
};

/* Sets whichever of the name and the version is NULL, from the URL. */
bool draft_identify(struct arena *a, struct draft_source *source, struct diag *d);
/* The recipe's text, for the source unpacked in `dir`. */
bool draft_recipe(struct arena *a, const struct draft_source *source, const char *dir,
                  const char **out, struct diag *d);

#endif
