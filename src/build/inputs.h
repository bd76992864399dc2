/* Which files of its dependencies a build has opened or run. Whether an install can be relinked
 * rests on that. The kernel tells, so the build is not slowed; whatever else opens one of those
 * files meanwhile makes the list longer, and never shorter. */
#ifndef HPCPKG_BUILD_INPUTS_H
#define HPCPKG_BUILD_INPUTS_H

#include "build/plan.h"
#include "graph/succession.h"
#include "util/json.h"

struct watched_file {
    const char *hash, *path;
    int watch;
};

struct input_watch {
    int fd;
    json_t *opened; /* from a hash to paths; a dependency of which nothing is known is left out */
    VEC(struct watched_file) files;
};

/* `resumes` if an earlier attempt in this stage counts too. */
struct input_watch inputs_watch(struct arena *a, const struct plan *plan, bool resumes);
/* Ends the watch, and leaves the list in the stage. */
void inputs_note(struct arena *a, const struct plan *plan, struct input_watch *w);
/* Puts the stage's list, if there is one, beside the record. */
bool inputs_keep(struct arena *a, const struct plan *plan, struct diag *d);

/* The files of `dep` that the build of `install` opened, by each of their paths under its prefix.
 * Where that is not known, they are all that it could have opened, and *known is false. */
strs inputs_opened(struct arena *a, const struct node *install, const struct node *dep,
                   bool *known);
/* The list of `install` as text, for a copy of it that has those successors as its dependencies.
 * NULL if it has none. */
const char *inputs_moved(struct arena *a, const struct node *install, successions changes);

#endif
