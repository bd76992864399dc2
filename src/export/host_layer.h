/* What installs need of the host in order to run, as the bottom layer of an image: the libraries
 * that the audit's loader finds for them, the shells of their scripts, and their externals. */
#ifndef HPCPKG_EXPORT_HOST_LAYER_H
#define HPCPKG_EXPORT_HOST_LAYER_H

#include "export/layer.h"
#include "graph/node.h"

struct host_layer {
    struct layer layer;
    strs libraries;    /* those that the installs name themselves, by those names */
    strs library_path; /* folders that the loader would not search with no /etc/ld.so.cache */
    strs lacks;        /* a line for each thing that is needed and that cannot be taken along */
};

/* The nodes have to be placed. A few files are made in the folder `scratch`. If that is NULL,
 * the externals are not read, and only `libraries` is complete. */
bool host_layer_gather(struct arena *a, const struct graph *graph, const char *scratch,
                       struct host_layer *out, struct diag *d);

#endif
