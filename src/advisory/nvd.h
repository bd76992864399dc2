/* What one of NVD's records says: of which products, in which versions, and how bad it is. */
#ifndef HPCPKG_ADVISORY_NVD_H
#define HPCPKG_ADVISORY_NVD_H

#include "util/json.h"

/* The ends are NULL where the range is open. */
struct nvd_range {
    const char *low, *high;
    bool excludes_low, excludes_high;
    bool with_updates; /* as in struct affected_range */
};

struct nvd_product {
    const char *key; /* as nvd_key gives it; empty for a record that names no product at all */
    VEC(struct nvd_range) ranges;
    bool is_unclear; /* it names versions in a way that cannot be read, or none */
};

struct nvd_record {
    const char *id, *modified, *description, *severity;
    VEC(struct nvd_product) products; /* none if it is rejected, or of no application */
};

bool nvd_read(struct arena *a, const json_t *cve, struct nvd_record *out, struct diag *d);
/* `vendor` is empty where a record has only its reporter's words, and no CPE yet. */
const char *nvd_key(struct arena *a, const char *vendor, const char *product);

#endif
