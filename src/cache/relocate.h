/* Rewrites the paths in an install that was built in another store. */
#ifndef HPCPKG_CACHE_RELOCATE_H
#define HPCPKG_CACHE_RELOCATE_H

#include "util/diag.h"

/* `to` is a folder of prefixes, and `from` the old one in each of its spellings. It fails, naming
 * the files, if a path that is compiled in would have to grow. *sealed gets the files that keep the
 * old path because a change would break their checksum. */
bool relocate(const char *prefix, strs from, const char *to, strs *sealed, struct diag *d);

#endif
