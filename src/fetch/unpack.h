/* Tar and zip archives, through libarchive. They are known by their content. An archive is
 * opened from inside the folder that it is unpacked to, so its `path` has to be absolute. */
#ifndef HPCPKG_FETCH_UNPACK_H
#define HPCPKG_FETCH_UNPACK_H

#include "util/diag.h"

/* Makes `dir` the archive's one top folder, or else a folder of all its contents. Nothing is
 * written outside the parent of `dir`. docs/reference/sources.md gives the limits. */
bool unpack_archive(struct arena *a, const char *path, const char *dir, struct diag *d);
/* For an archive that is signed: what its one top folder holds goes into `dir`, which may exist,
 * and there are no limits. The paths in `reserved` stay as they are, and the folders on their way.
 */
bool unpack_install(struct arena *a, const char *path, const char *dir, strs reserved,
                    struct diag *d);
/* The first bytes of any file, with gzip undone, and a NUL after them. */
void unpack_peek(const char *path, char *out, size_t size);

#endif
