/* Gets one file from a web server, with the user's login for it. */
#ifndef HPCPKG_FETCH_DOWNLOAD_H
#define HPCPKG_FETCH_DOWNLOAD_H

#include "fetch/http.h"
#include "util/url.h"

/* Writes the body to `path`, byte for byte and always from its start. With no path it goes to
 * `text`, in the arena of `d`. */
bool download_once(const struct sources *s, const char *url, const char *path, struct buf *text,
                   struct transfer *out, struct diag *d);

#endif
