/* What a user should hear of a request, though it stands in nobody's way. */
#ifndef HPCPKG_REQUEST_WARNINGS_H
#define HPCPKG_REQUEST_WARNINGS_H

#include "host/host.h"
#include "store/store.h"

/* Of each install or cached binary that is reused, though it would not be built so today. */
void warn_of_stale_reuse(struct store *store, const struct graph *graph, struct diag *d);
/* Of each node that an advisory affects, but for the host's build tools. */
void warn_of_advisories(struct host *host, const struct graph *graph, struct diag *d);

/* Of the settings that can never apply, such as those for a misspelt package or variant. Each
 * warning has the setting's line. The recipes' index has to be open. */
void warn_of_idle_settings(struct host *host, struct diag *d);

#endif
