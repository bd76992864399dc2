/* What installs need of the host in order to run, as the bottom layer of an image: the libraries
 * that the audit's loader finds for them, the shells of their scripts, and their externals. */
#ifndef HPCPKG_EXPORT_HOST_LAYER_H
#define HPCPKG_EXPORT_HOST_LAYER_H

#include "elf/loader.h"
#include "export/layer.h"
#include "graph/node.h"

/* A library of the host's that the installs name themselves, or their dynamic loader. */
struct library_need {
    const char *name; /* as they name it */
    const char *user; /* a file that does */
    strs dirs;        /* of the RPATH or RUNPATH that leads to it, if one does */
    strs versions;
    imports imports; /* that it supplies here */
};
typedef VEC(struct library_need *) library_needs;

/* Something that is needed, and that cannot be taken along. */
struct lack {
    const char *path; /* by which a base would be seen to have it */
    const char *text;
};

struct host_layer {
    struct layer layer;
    library_needs needs;
    strs libraries;    /* their names, but for the loader's; sorted */
    strs library_path; /* folders that the loader would not search with no /etc/ld.so.cache */
    VEC(struct lack) lacks;
    strs left_out;        /* files and folders of externals that others cannot read */
    struct loader loader; /* `needs` point into its files */
};

/* The nodes have to be placed. A few files are made in the folder `scratch`. If that is NULL, the
 * externals are not read, and `layer` is of no use. The caller closes `loader` in any case. */
bool host_layer_gather(struct arena *a, const struct graph *graph, const char *scratch,
                       struct host_layer *out, struct diag *d);

#endif
