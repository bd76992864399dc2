/* Tar and zip archives, through libarchive. They are known by their content. */
#ifndef HPCPKG_FETCH_UNPACK_H
#define HPCPKG_FETCH_UNPACK_H

#include "util/diag.h"

/* Makes `dir` the archive's one top folder, or else a folder of all its contents. Nothing is
 * written outside the parent of `dir`. Limits: 1,000,000 entries and 16 GiB. */
bool unpack_archive(struct arena *a, const char *path, const char *dir, struct diag *d);

#endif
