/* The libraries that an install takes from the host, though nothing declares them: they are
 * not libc's, the compiler's or an external's. */
#ifndef HPCPKG_AUDIT_HOST_LIBRARIES_H
#define HPCPKG_AUDIT_HOST_LIBRARIES_H

#include "build/plan.h"

bool host_library_is_static(const char *name);
/* The paths of the host's static libraries that were linked into a file, by its idents. */
strs host_archives_in(struct arena *a, const char *path);
/* Leaves those of `paths` that nothing declares in the stage. */
bool host_libraries_note(struct arena *a, const struct plan *plan, strs paths, struct diag *d);
/* What host_libraries_note has left, in this process or another. */
struct host_libraries host_libraries_noted(struct arena *a, const struct plan *plan);
/* A sentence that names the library, and the line that would declare it. */
const char *host_library_advice(struct arena *a, struct repos *repos, const struct node *node,
                                const char *name);
/* Those of the node's shared ones that this host lacks. */
strs host_libraries_missing(struct arena *a, const struct node *node);
/* Such a library is no part of the hash, so nothing else builds the install again. */
#define HOST_LIBRARY_REMEDY "put that back, or uninstall this and install it again"
/* For a binary in a cache, before it is fetched. */
bool host_libraries_check(struct arena *a, const struct node *node, struct diag *d);

#endif
