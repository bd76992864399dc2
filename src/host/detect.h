/* Carries out a recipe's `detect` section. */
#ifndef HPCPKG_HOST_DETECT_H
#define HPCPKG_HOST_DETECT_H

#include "host/memo.h"
#include "recipe/recipe.h"

/* One copy of a package on the host. */
struct found {
    const char *prefix;
    const char *program; /* NULL for a library that was found by its files */
    const char *suffix;  /* the "-12" of gcc-12 */
    struct version version;
    struct term variants;
};
typedef VEC(struct found) founds;

/* The copies on `path` and under the recipe's prefixes, in that order. */
founds detect_all(struct memo *m, const struct recipe *recipe, strs path);
/* The program that stands for a copy under a prefix that the user named. */
struct found detect_at(struct memo *m, const struct recipe *recipe, const char *prefix,
                       version_set versions);
/* The first of `names` that is beside the copy's program, with the same suffix; or NULL. */
const char *detect_sibling(struct arena *a, const struct found *found, strs names);

#endif
