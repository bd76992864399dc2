/* Tells whether code that was compiled with one C or C++ header is right for another. */
#ifndef HPCPKG_RELINK_HEADERS_H
#define HPCPKG_RELINK_HEADERS_H

#include "util/text.h"

bool header_is_named(const char *path);
/* The first declaration or directive that differs, or NULL. Comments and layout do not count, and
 * nor do the prototypes of functions that are new. */
const char *header_difference(struct arena *a, const char *before, const char *after);

#endif
