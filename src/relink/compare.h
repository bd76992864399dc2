/* Tells whether a build would get the same from a new dependency as it got from the old one. */
#ifndef HPCPKG_RELINK_COMPARE_H
#define HPCPKG_RELINK_COMPARE_H

#include "graph/succession.h"

/* The first difference between the two installs of `dep`, as in "include/x.h has changed"; or NULL.
 * The prefixes of `changes` count as equal. The code of shared libraries and of their static twins
 * does not count. */
const char *compare_installs(struct arena *a, successions changes, const struct succession *dep);
/* All that a linker can learn from a shared library, a line for each fact, sorted. */
strs compare_interface(struct arena *a, const char *library);

#endif
