/* Writes a tree as a tar archive compressed with zstd, through libarchive. */
#ifndef HPCPKG_FETCH_PACK_H
#define HPCPKG_FETCH_PACK_H

#include "util/tree.h"

/* The archive holds `entries` of `dir`, in one top folder, and names no owner. */
bool pack_archive(struct arena *a, const char *dir, tree_entries entries, const char *path,
                  struct diag *d);

#endif
