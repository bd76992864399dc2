/* Whether a base image has the libraries that installs take from this host. */
#ifndef HPCPKG_EXPORT_BASE_CHECK_H
#define HPCPKG_EXPORT_BASE_CHECK_H

#include "export/base_files.h"
#include "export/host_layer.h"

/* Each has to be where the base's loader will look, and to have the symbols that are used.
 * `library_path` is the image's LD_LIBRARY_PATH. */
bool base_check(struct base_files *base, library_needs needs, strs library_path, struct diag *d);

#endif
