/* POSIX extended regular expressions. `^` and `$` match at each line. */
#ifndef HPCPKG_UTIL_PATTERN_H
#define HPCPKG_UTIL_PATTERN_H

#include "util/text.h"

#include <stddef.h>

/* NULL if `pattern` is well formed, else what is wrong with it. */
const char *pattern_problem(struct arena *a, const char *pattern);
/* The first match's groups joined by dots, or the whole match if there are none. NULL if none. */
const char *pattern_find(struct arena *a, const char *pattern, const char *text);
/* As pattern_find, for each match in turn. */
strs pattern_find_all(struct arena *a, const char *pattern, const char *text);
/* The lines that have a match. */
strs pattern_lines(struct arena *a, const char *pattern, const char *text);
/* Replaces every match; `\1` to `\9` stand for groups. NULL if nothing matches. */
const char *pattern_replace(struct arena *a, const char *pattern, const char *replacement,
                            const char *text);

/* About how many parts regcomp would make of a pattern; counting stops above `most`. It writes
 * every repeat out, so that twenty bytes can take all memory. */
size_t pattern_size(const char *pattern, size_t most);

#endif
