/* ROOT/timings.json: how long each package last took to build. It only guides the scheduler, so it
 * may be lost, and one writer may overwrite another. */
#ifndef HPCPKG_STORE_TIMINGS_H
#define HPCPKG_STORE_TIMINGS_H

#include "util/json.h"

struct timings {
    const char *path; /* NULL if the file there is not one of ours */
    json_t *seconds;  /* by package */
    double mean;
    bool changed;
};

struct timings timings_open(struct arena *a, const char *root);
/* In seconds. For a package that was never built here, its recipe's `minutes`; if that is 0, the
 * mean of those that were. */
double timings_estimate(const struct timings *t, const char *name, unsigned minutes);
void timings_note(struct timings *t, const char *name, double seconds);
void timings_close(struct arena *a, struct timings *t);

#endif
