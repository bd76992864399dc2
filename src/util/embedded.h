/* Files that the Makefile makes part of the program. It lists them as EMBEDDED. */
#ifndef HPCPKG_UTIL_EMBEDDED_H
#define HPCPKG_UTIL_EMBEDDED_H

#include <stddef.h>

/* Declares a file's bytes, which end with a NUL, and their number without it. The name is the
 * file's, with `_` for each dot. */
#define EMBEDDED(name)                                                                             \
    extern const char name[];                                                                      \
    extern const size_t name##_size

#endif
