/* Rewrites the paths in an install that was built in another store. */
#ifndef HPCPKG_CACHE_RELOCATE_H
#define HPCPKG_CACHE_RELOCATE_H

#include "util/diag.h"

/* `from` and `to` are folders of prefixes. It fails, naming the files, if a path that is compiled
 * in would have to grow. */
bool relocate(const char *prefix, const char *from, const char *to, struct diag *d);

#endif
