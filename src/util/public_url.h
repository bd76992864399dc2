/* A URL may hold a login before its host, or a token in its query. */
#ifndef HPCPKG_UTIL_PUBLIC_URL_H
#define HPCPKG_UTIL_PUBLIC_URL_H

#include "util/text.h"

/* What stands where something private was. */
#define HIDDEN "<hidden>"

/* The URL without either, fit to be shown or stored. NULL and a local path stay as they are. */
const char *url_for_display(struct arena *a, const char *url);
/* Likewise, with HIDDEN in the place of each. */
const char *url_hidden(struct arena *a, const char *url);
/* Any text, in which what `url` must not show is HIDDEN. */
const char *url_hide_in(struct arena *a, const char *url, const char *text);

#endif
