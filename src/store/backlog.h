/* The list of the prefixes that index.db lacks. It spares a query from listing all prefixes, and an
 * install from copying the index. It holds only while the two are as it was written for, so
 * whatever else changes them, such as a restore from a backup, is noticed. It may be lost. */
#ifndef HPCPKG_STORE_BACKLOG_H
#define HPCPKG_STORE_BACKLOG_H

#include "util/diag.h"

struct backlog {
    const char *index_stamp, *opt_stamp;
    strs names; /* of folders in opt, which need not hold a record */
};

/* With no names, and the stamps that hold now. */
struct backlog backlog_empty(struct arena *a, const char *root);
/* With NULL stamps if the file is lost or damaged. */
struct backlog backlog_read(struct arena *a, const char *root);
/* If it cannot be written, as on a full disk, there is none. */
void backlog_write(struct arena *a, const char *root, const struct backlog *backlog);

#endif
