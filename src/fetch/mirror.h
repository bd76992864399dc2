/* The layout of a mirror, which the download cache shares. docs/contributing/formats.md describes
 * it. */
#ifndef HPCPKG_FETCH_MIRROR_H
#define HPCPKG_FETCH_MIRROR_H

#include "graph/node.h"

/* The name of the file that holds a source; NULL for a git source that is not yet pinned. */
const char *mirror_file_name(struct arena *a, const struct source *source);
/* The name of the file that says which commit a branch or tag was at. */
const char *mirror_ref_name(struct arena *a, const char *git, const char *ref);
/* Whether hpcpkg has put this file in a mirror, judged by its name. */
bool mirror_owns(struct arena *a, const char *path);
/* Makes the folder and its file FORMAT, or checks the one that is there. */
bool mirror_prepare(const char *dir, struct diag *d);
/* Copies a file in under `name`, in one step. */
bool mirror_put(const char *dir, const char *name, const char *path, struct diag *d);
/* Copies a file in under its checksum. */
bool mirror_add_file(const char *dir, const char *path, const char **sha256, struct diag *d);
/* Notes the commit of a source that follows a branch or tag. */
bool mirror_put_ref(const char *dir, const struct source *source, struct diag *d);

#endif
