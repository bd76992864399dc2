/* regcomp writes every repeat out, so that a pattern of twenty bytes can take all memory. */
#ifndef HPCPKG_RECIPE_REGEX_SIZE_H
#define HPCPKG_RECIPE_REGEX_SIZE_H

#include <stddef.h>

/* About how many parts an extended regular expression comes to. It stops counting above `most`. */
size_t regex_size(const char *pattern, size_t most);

#endif
