/* The parts of a URL. */
#ifndef HPCPKG_FETCH_URL_H
#define HPCPKG_FETCH_URL_H

#include "util/text.h"

/* A URL without its user and password, fit to be shown. */
const char *url_for_display(struct arena *a, const char *url);
/* The file that a folder name or `file:` URL stands for, or NULL if it is a remote URL. */
const char *url_local_path(struct arena *a, const char *url);
/* What follows `://`, or all of a URL that has no scheme. */
const char *url_after_scheme(const char *url);

#endif
