/* What the log of an install's build says. A relinked install has its origin's. */
#ifndef HPCPKG_RELINK_BUILD_LOG_H
#define HPCPKG_RELINK_BUILD_LOG_H

#include "graph/node.h"

/* The part that made its files, without the audit and the checks. NULL if it cannot be read. */
const char *log_of_build(struct arena *a, const struct node *install);
/* The set of the names of programs that the build may have run: each word of a recipe's step, and
 * each word of the output that stands where a command would, or ends a path. */
struct map log_commands(struct arena *a, const char *log);

#endif
