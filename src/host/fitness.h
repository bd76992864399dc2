/* Whether a binary from another machine finds here the externals that it was built with. */
#ifndef HPCPKG_HOST_FITNESS_H
#define HPCPKG_HOST_FITNESS_H

#include "host/host.h"

/* NULL if it does, or else why not. Only its own edges are looked at. */
const char *host_unfit_for(struct host *host, const struct node *binary);

#endif
