/* Finds the cause of a failure in a build's output. */
#ifndef HPCPKG_BUILD_LOG_SCAN_H
#define HPCPKG_BUILD_LOG_SCAN_H

#include "util/text.h"

/* The first lines that report a real error, or else the last lines. */
strs log_first_errors(struct arena *a, const char *output);

#endif
