/* What has become of the externals and the host's compilers that an install was built with. */
#ifndef HPCPKG_HOST_CHANGES_H
#define HPCPKG_HOST_CHANGES_H

#include "host/host.h"

struct host_change {
    const struct node *was; /* NULL if nothing has changed */
    const struct node *now; /* what the host offers in its place, or NULL */
    const char *path;       /* its prefix, or a compiler's program */
    bool gone;
};

/* For an external, or for a compiler of the host's, as a record has it. */
struct host_change host_change_of(struct host *host, const struct node *was);
const char *host_change_text(struct arena *a, const struct host_change *change);

#endif
