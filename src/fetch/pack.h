/* Writes tar archives, through libarchive. */
#ifndef HPCPKG_FETCH_PACK_H
#define HPCPKG_FETCH_PACK_H

#include "util/map.h"
#include "util/tree.h"

struct pack_item {
    const char *name; /* in the archive */
    const char *path; /* of a file, folder or link */
    const char *text; /* in place of a file's contents, or NULL */
};
typedef VEC(struct pack_item) pack_items;

/* The archive holds `entries` of `dir`, in one top folder, and names no owner. It is compressed
 * with zstd. `texts` has other contents for some files, by their entries' paths. */
bool pack_archive(struct arena *a, const char *dir, tree_entries entries, const struct map *texts,
                  const char *path, struct diag *d);
/* With no compression, owners or times, and readable by all: the same contents give the same bytes.
 */
bool pack_plainly(pack_items items, const char *path, struct diag *d);

#endif
