/* Which sources and headers of a working tree's copy were left alone until the build phase. Only
 * these may change without configuring anew. Whatever could not be watched counts as read. */
#ifndef HPCPKG_BUILD_CONFIGURE_READS_H
#define HPCPKG_BUILD_CONFIGURE_READS_H

#include "build/plan.h"
#include "util/json.h"

struct watched_file {
    const char *path; /* below the copy */
    int watch;
};

struct configure_watch {
    int fd;
    VEC(struct watched_file) files;
};

/* Starts to watch the copy, before the first action. */
struct configure_watch configure_watch_begin(struct arena *a, const struct plan *plan);
/* Ends the watch, and notes in the stage what it has seen. */
bool configure_watch_end(struct arena *a, const struct plan *plan, struct configure_watch watch,
                         struct diag *d);
/* That note, as an object whose keys are the paths. NULL if there is none. */
json_t *configure_left_alone(struct arena *a, const struct plan *plan);

#endif
