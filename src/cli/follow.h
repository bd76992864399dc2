/* Prints a build's log as it grows. */
#ifndef HPCPKG_CLI_FOLLOW_H
#define HPCPKG_CLI_FOLLOW_H

#include "util/text.h"

#include <stdio.h>

/* Start one with `label`, which stands before each line, or NULL. */
struct follower {
    const char *label;
    FILE *log;
    bool mid_line;
};

/* Does nothing if a log is open, or if `path` cannot be opened. */
void follow_open(struct follower *f, const char *path);
/* Prints what has been written since the last call. */
void follow_print(struct follower *f, FILE *out);
void follow_close(struct follower *f);

#endif
