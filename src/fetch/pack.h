/* Writes tar archives, through libarchive. */
#ifndef HPCPKG_FETCH_PACK_H
#define HPCPKG_FETCH_PACK_H

#include "util/tree.h"

struct pack_item {
    const char *name; /* in the archive */
    const char *path; /* of a file, folder or link */
};
typedef VEC(struct pack_item) pack_items;

/* The archive holds `entries` of `dir`, in one top folder, and names no owner. It is compressed
 * with zstd. */
bool pack_archive(struct arena *a, const char *dir, tree_entries entries, const char *path,
                  struct diag *d);
/* With no compression, owners or times, and readable by all: the same contents give the same bytes.
 */
bool pack_plainly(pack_items items, const char *path, struct diag *d);

#endif
