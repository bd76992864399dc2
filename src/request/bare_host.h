/* What a host would have to build if it lacked our externals. */
#ifndef HPCPKG_REQUEST_BARE_HOST_H
#define HPCPKG_REQUEST_BARE_HOST_H

#include "request/request.h"

/* `graph` is the answer to `requests` on this host. Gives its roots, and then those of the answers
 * on a host that has no copy of anything that can be built, with the same versions of all else.
 * An external for which no build can be found gets a warning. */
nodes bare_host_roots(struct arena *a, struct world world, spec_list requests,
                      const struct graph *graph, struct diag *d);

#endif
