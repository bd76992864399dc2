/* What has become of the externals and the host's compilers that an install was built with, here or
 * on another machine. */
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

/* The copy that has taken an external's place, in the same prefix and with the same `env`. NULL if
 * there is none. */
const struct node *host_update_of(struct host *host, const struct node *external);
/* The package as it is met at run time. A program of the host's may have been updated since. */
const struct node *host_edge_today(struct host *host, const struct edge *edge);
/* Whether the edge leads to an updated external that the node only runs, and that its recipe would
 * take with no change to the build; and whether its programs have outlived the update. */
bool host_update_suits(struct host *host, const struct node *node, const struct edge *edge);
/* The edges below `tops` that an update suits, and that can stay as they are. A graph has one copy
 * of a package, so that leaves out those in a graph where something has to follow the update. */
struct map host_spared_edges(struct host *host, nodes tops);
bool host_edge_is_spared(struct arena *a, const struct map *spared, const struct node *node,
                         const struct edge *edge);

/* Why a binary from another machine does not find here the externals that it was built with; NULL
 * if it does. Only its own edges are looked at. */
const char *host_unfit_for(struct host *host, const struct node *binary);

#endif
