/* Tells whether a file of a new dependency says what the old one's did. */
#ifndef HPCPKG_RELINK_COMPARE_H
#define HPCPKG_RELINK_COMPARE_H

#include "graph/succession.h"

/* How the file at `path` under the two prefixes of `dep` differs, as in "has changed"; or NULL. The
 * prefixes of `changes` count as equal. With `any_version`, so do the versions in the files by
 * which build systems find a library. */
const char *compare_file(struct arena *a, successions changes, const struct succession *dep,
                         const char *path, bool any_version);

#endif
