/* How large a source may be, whether it is an archive or a git commit. docs/reference/sources.md
 * lists the limits. */
#ifndef HPCPKG_FETCH_LIMITS_H
#define HPCPKG_FETCH_LIMITS_H

#include "util/diag.h"

#include <stdint.h>

enum { SOURCE_MOST_GIBIBYTES = 16, SOURCE_MOST_ENTRIES = 1000000, SOURCE_LONGEST_NAME = 2048 };
#define SOURCE_MOST_BYTES ((int64_t)SOURCE_MOST_GIBIBYTES << 30)

/* What a source has unpacked to so far. Start one with `noun` and `packed`. */
struct tally {
    const char *noun; /* what messages call the source, such as "archive" */
    int64_t packed;   /* the size of its file */
    int64_t entries, bytes;
    char previous[SOURCE_LONGEST_NAME + 1];
};

/* These fail once a limit is passed. A name counts with the folders on its way. */
bool tally_name(struct tally *t, const char *name, struct diag *d);
bool tally_bytes(struct tally *t, int64_t more, struct diag *d);

#endif
