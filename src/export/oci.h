/* OCI image layouts: the names that reading and writing one share, and reading one. */
#ifndef HPCPKG_EXPORT_OCI_H
#define HPCPKG_EXPORT_OCI_H

#include "util/json.h"

#define OCI_TYPE "application/vnd.oci.image."
#define OCI_TAG "org.opencontainers.image.ref.name"
#define OCI_BLOBS "blobs/sha256"
#define OCI_DIGEST "sha256:"

/* An image that others are built on. The caller frees both values, also after a failure. */
struct oci_base {
    json_t *config;
    json_t *layers; /* their descriptors */
    strs files;     /* the blob of each, which has been checked against its digest */
};

/* This machine's architecture, as images name it. */
const char *oci_architecture(void);
/* `name` is a layout or an archive of one, with an optional `:TAG`. An archive is unpacked to
 * `scratch`, which must not exist. */
bool oci_read(struct arena *a, const char *name, const char *scratch, struct oci_base *out,
              struct diag *d);

#endif
