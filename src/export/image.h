/* Installs as an OCI image archive. docs/reference/views-and-images.md says what is in it. */
#ifndef HPCPKG_EXPORT_IMAGE_H
#define HPCPKG_EXPORT_IMAGE_H

#include "host/host.h"

struct image_request {
    struct host *host;
    const char *root; /* the store's */
    nodes installs;
    const char *path;
    const char *base; /* NULL takes what they need from this host */
};

struct image_summary {
    const char *digest; /* of its manifest */
    nodes installs;     /* with what they need at run time, a layer each */
    strs host_libraries;
    double bytes;
};

/* Replaces the file in one step, or leaves it as it was. */
bool image_write(struct arena *a, const struct image_request *request, struct image_summary *out,
                 struct diag *d);

#endif
