/* Shows an install as it goes: live lines on a terminal, and a plain line for each step elsewhere.
 */
#ifndef HPCPKG_CLI_PROGRESS_H
#define HPCPKG_CLI_PROGRESS_H

#include "graph/events.h"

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
