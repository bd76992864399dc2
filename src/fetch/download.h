/* One HTTP or HTTPS transfer, through libcurl. */
#ifndef HPCPKG_FETCH_DOWNLOAD_H
#define HPCPKG_FETCH_DOWNLOAD_H

#include "fetch/sources.h"

/* Writes the body to `path`, byte for byte. *final_url is where any redirects led. */
bool download(const struct sources *s, const char *url, const char *path, const char **final_url,
              struct diag *d);
/* A URL without its user and password, fit to be shown. */
const char *url_for_display(struct arena *a, const char *url);
/* The file that a folder name or `file:` URL stands for, or NULL if it is a remote URL. */
const char *url_local_path(struct arena *a, const char *url);

#endif
