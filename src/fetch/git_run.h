/* Running the `git` program. Only a command that speaks to a remote sees the user's configuration,
 * which may hold logins and other addresses: a commit's files must be the same for everyone. */
#ifndef HPCPKG_FETCH_GIT_RUN_H
#define HPCPKG_FETCH_GIT_RUN_H

#include "fetch/sources.h"
#include "util/proc.h"

#include <stdint.h>
#include <stdio.h>

enum { GIT_ID_LENGTH = 40 };

struct git {
    struct arena *arena;
    const char *dir; /* of the repository, whose `.git` it holds; NULL for none */
    struct diag *diag;
    const char *input;  /* a file, for the next command only */
    int64_t most_bytes; /* that a command may write to one file; 0 for any number */
    const char *output; /* result */
};

/* Makes g->dir an empty repository. */
bool git_init(struct git *g);
bool git_run(struct git *g, strs words);
#define GIT(g, ...) git_run((g), STRS((g)->arena, __VA_ARGS__))
/* `url` is the remote that the words name. A `timeout` of 0 waits for as long as bytes come. */
bool git_run_remote(struct git *g, const struct sources *s, const char *url, unsigned timeout,
                    strs words);
/* For output that is too long to keep in memory. The caller closes it; NULL after a failure. */
FILE *git_run_long(struct git *g, strs words);
/* Gives the next command these lines as its input. */
bool git_feed(struct git *g, strs lines);

#endif
