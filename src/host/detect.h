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
    const char *said; /* the version that `program` gave, whatever is declared */
    struct term variants;
    env_changes env; /* what it is declared with, or what a compiler needs of the user's */
    strs asked_in;   /* the environment of its probes; with none, the user's */
    bool passes_on;  /* see struct compiler_needs */
};
typedef VEC(struct found) found_copies;

/* The copies on `path` and under the recipe's prefixes, in that order. The variables among
 * those are read from `env`, or with NULL from this process's. */
found_copies detect_all(struct memo *m, const struct recipe *recipe, strs path, const strs *env);
/* A vendor's top folder may hold several products and releases. This follows the relative entries
 * of the recipe's `prefixes` down to the copy, and gives `top` if they lead to none. `version` may
 * be NULL. */
const char *detect_prefix(struct arena *a, const struct recipe *recipe, const char *top,
                          const char *version);
/* Where the vendor always puts that version, whether or not it is there; or NULL. */
const char *detect_usual_folder(struct arena *a, const struct recipe *recipe, const char *version);
/* The program that stands for a copy under a prefix that the user named. */
struct found detect_at(struct memo *m, const struct recipe *recipe, const char *prefix,
                       version_set versions, env_changes env);
/* The version of whatever copy is in `prefix`, even if it lacks the files to build with; or NULL.
 */
const char *detect_version_at(struct memo *m, const struct recipe *recipe, const char *prefix);
/* What the copy says that its version is, or NULL. */
const char *detect_version(struct memo *m, const struct detect *detect, const struct found *found,
                           bool afresh);
/* A compiler's program for a language, or NULL. One that says it is of another version is passed
 * over, with a line in `notes` unless a better one is beside it. */
const char *detect_language(struct memo *m, const struct detect *detect, const struct found *found,
                            enum language language, strs *notes);

#endif
