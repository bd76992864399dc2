/* A build starts from an empty environment, so that is where a compiler is asked. This finds what
 * a compiler on PATH needs of the user's environment in order to say there what it says here. */
#ifndef HPCPKG_HOST_COMPILER_NEEDS_H
#define HPCPKG_HOST_COMPILER_NEEDS_H

#include "host/memo.h"
#include "recipe/recipe.h"

struct compiler_needs {
    const char *answer; /* NULL if the pattern finds nothing */
    env_changes env;    /* what builds have to give it */
    strs asked_in;      /* an environment in which it gave that answer */
    bool stands_alone;  /* it answers with no PATH and none of the user's variables */
    bool passes_on;     /* it is a front, and PATH or a variable chooses the compiler behind it */
};

/* `variables` are globs of those that it is given whether or not the answer depends on them. */
struct compiler_needs compiler_needs_find(struct memo *m, strs argv, const char *pattern,
                                          strs variables);
/* What any build that uses `program` has at least. Changes that depend on the build are left out.
 */
strs compiler_needs_env(const struct memo *m, const char *program, env_changes changes);

#endif
