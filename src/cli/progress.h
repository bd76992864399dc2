/* Shows an install as it goes: live lines on a terminal, and a plain line for each step elsewhere.
 */
#ifndef HPCPKG_CLI_PROGRESS_H
#define HPCPKG_CLI_PROGRESS_H

#include "graph/events.h"
#include "util/text.h"

#include <stdio.h>

/* Prints a build's log as it grows. `label` stands before each line, unless it is NULL. */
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

struct progress {
    struct arena *arena;
    size_t total, done;  /* builds */
    const char *logs_of; /* the root, if the builds' output is shown */
    VEC(struct activity) activities;
    size_t lines_drawn;
    double drawn_at;
};

struct observer progress_observer(struct progress *p);
/* Wipes the live lines. */
void progress_end(struct progress *p);

#endif
