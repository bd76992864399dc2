/* Keeps a build from writing outside its own folders and from using the network. It guards against
 * careless builds; it is no defence against hostile ones. */
#ifndef HPCPKG_BUILD_SANDBOX_H
#define HPCPKG_BUILD_SANDBOX_H

#include "util/diag.h"

/* The name that a build's host has, so that its own gets into no file. */
#define BUILD_HOST "localhost"

/* What this kernel lets this user do. A zeroed struct contains nothing. */
struct sandbox {
    int landlock; /* its version, or 0 if it is absent or too old to use */
    bool own_mounts, own_network;
};

struct sandbox sandbox_probe(struct arena *a);
/* What builds can still do, as in "builds can ...", or NULL. */
const char *sandbox_gaps(struct sandbox sandbox);
/* For this process and all that it starts, for good. Paths that do not exist are passed over.
 * `own_tmp`, unless it is NULL, takes the place of /tmp if that hides nothing writable. */
bool sandbox_enter(struct sandbox sandbox, strs writable, const char *own_tmp, bool network,
                   struct diag *d);
/* Makes this process and all that it starts find the folder `dir` at `place`. */
bool sandbox_redirect(const char *place, const char *dir, struct diag *d);

#endif
