/* What the log of an install's build says. A relinked install has its origin's. */
#ifndef HPCPKG_RELINK_BUILD_LOG_H
#define HPCPKG_RELINK_BUILD_LOG_H

#include "graph/node.h"
#include "relink/parts.h"
#include "util/map.h"

/* The part that made its files, without the audit and the checks. NULL if it cannot be read. */
const char *log_of_build(struct arena *a, const struct node *install);

/* What a build may have run. Its output then depends on the code of its dependencies' libraries. */
struct build_runs {
    const char *why_any; /* why it may have run the code of any dependency; or NULL */
    struct map commands;
};
struct build_runs build_runs_of(struct arena *a, const struct node *install);
/* Why it may have run the code of the dependency `name`; or NULL. */
const char *build_may_have_run(struct arena *a, const struct build_runs *runs, const char *name,
                               struct entry_points dep);

#endif
