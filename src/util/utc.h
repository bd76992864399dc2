/* Times as text, in UTC. */
#ifndef HPCPKG_UTIL_UTC_H
#define HPCPKG_UTIL_UTC_H

#include "util/text.h"

#include <time.h>

#define UTC_ISO "%Y-%m-%dT%H:%M:%SZ"

/* Formats are those of strftime. */
const char *utc_text(struct arena *a, time_t when, const char *format);
/* The present, if `text` is NULL or does not fit. */
time_t utc_parse(const char *text, const char *format);

#endif
