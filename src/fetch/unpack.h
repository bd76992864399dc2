/* Tar and zip archives, through libarchive. They are known by their content. An archive is
 * opened from inside the folder that it is unpacked to, so its `path` has to be absolute. */
#ifndef HPCPKG_FETCH_UNPACK_H
#define HPCPKG_FETCH_UNPACK_H

#include "util/diag.h"
#include "util/map.h"

/* Makes `dir` the archive's one top folder, or else a folder of all its contents. Nothing is
 * written outside the parent of `dir`. docs/reference/sources.md gives the limits. */
bool unpack_archive(struct arena *a, const char *path, const char *dir, struct diag *d);

struct unpacking {
    strs reserved; /* paths that stay as they are, with the folders on their way */
    /* Asked of each small file, while its bytes are at hand. */
    bool (*is_plain)(const void *context, const char *bytes, size_t size);
    const void *context;

    /* Results, by the path below the folder, so that files need not be read again. Either may lack
     * any file. */
    struct map digests, plain;
};
/* For an archive that is signed: what its one top folder holds goes into `dir`, which may exist,
 * and there are no limits. */
bool unpack_install(struct arena *a, const char *path, const char *dir, struct unpacking *how,
                    struct diag *d);
/* The first bytes of any file, with gzip undone, and a NUL after them. */
void unpack_peek(const char *path, char *out, size_t size);

#endif
