/* Which of the host's files may go into an image, and which of an external's it needs. */
#ifndef HPCPKG_EXPORT_HOST_FILES_H
#define HPCPKG_EXPORT_HOST_FILES_H

#include "graph/node.h"

struct host_files {
    struct arena *arena;
    strs installs, externals; /* their real prefixes */
};

struct host_files host_files_of(struct arena *a, const struct graph *graph);
/* Whether the path leads into an install. */
bool host_files_installed(const struct host_files *h, const char *path);
/* Whether others can read what the path leads to. The folders on the way to a prefix do not count,
 * since a root or an external is often in a home folder, and was asked for. */
bool host_files_public(const struct host_files *h, const char *path);
/* The files and folders that an external needs beside its program and the libraries that are
 * linked. False if that is not known, as its recipe does not say and its prefix holds much else. */
bool host_files_needed(const struct host_files *h, const struct node *external, strs *out);

#endif
