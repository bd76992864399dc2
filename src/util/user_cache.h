/* Files that only save time. Losing one, or being unable to write it, changes no result. */
#ifndef HPCPKG_UTIL_USER_CACHE_H
#define HPCPKG_UTIL_USER_CACHE_H

#include "util/text.h"

/* The user's cache folder if it can be written, else `fallback`. Neither need exist yet. */
const char *user_cache_dir(struct arena *a, const char *fallback);
/* Writes the file if it can. */
void user_cache_write(const char *path, const void *bytes, size_t length);

#endif
