/* The escapes of a URL. */
#ifndef HPCPKG_UTIL_PERCENT_H
#define HPCPKG_UTIL_PERCENT_H

#include "util/text.h"

/* With each `%20` and the like replaced by its byte. */
const char *percent_decode(struct arena *a, const char *text);
/* With all but letters, digits, `-._~` and the characters in `kept` escaped. */
const char *percent_encode(struct arena *a, const char *text, const char *kept);

#endif
