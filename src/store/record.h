/* What a prefix keeps about itself, in PREFIX/.hpcpkg. docs/store.md describes the files. */
#ifndef HPCPKG_STORE_RECORD_H
#define HPCPKG_STORE_RECORD_H

#include "graph/usage.h"

struct record {
    const struct node *node; /* with all that it needs at run time */
    struct usage usage;
};

const char *record_path(struct arena *a, const char *prefix);
const char *record_log_path(struct arena *a, const char *prefix);

/* Keeps the recipe, the log and a manifest of the files, and last the record: the commit point.
 * A cached node came with its recipe and its build's log. */
bool record_commit(struct arena *a, const struct node *node, const char *log, bool requested,
                   struct diag *d);
bool record_read(struct arena *a, const char *prefix, struct record *out, struct diag *d);
bool record_set_requested(struct arena *a, const char *prefix, struct diag *d);

#endif
