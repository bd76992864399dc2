/* Other roots whose installs a store reuses in place. Nothing in them is written or locked. */
#ifndef HPCPKG_STORE_UPSTREAMS_H
#define HPCPKG_STORE_UPSTREAMS_H

#include "util/diag.h"

struct upstream {
    const char *root, *opt; /* as its own installs spell them */
};

struct upstreams {
    VEC(struct upstream) found; /* the nearest first */
    strs away;                  /* roots that cannot be read now */
};

/* The named roots and those that they were built on, each once, and never `root` itself. Each that
 * is away gives a warning. */
struct upstreams upstreams_find(struct arena *a, const char *root, const char *os, strs named,
                                struct diag *d);
/* Notes in `root` what it is built on, for the roots that are built on it in turn. */
bool upstreams_note(struct arena *a, const char *root, strs named, struct diag *d);

#endif
