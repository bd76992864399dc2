/* One HTTP or HTTPS transfer, through libcurl. */
#ifndef HPCPKG_FETCH_DOWNLOAD_H
#define HPCPKG_FETCH_DOWNLOAD_H

#include "fetch/sources.h"
#include "fetch/url.h"

struct transfer {
    const char *final_url; /* where any redirects led */
    bool absent;           /* the server says that it has no such file */
    /* Another try may go better: it was cut, it stalled, or the server was busy. After a success,
     * the server gave no length, so that a cut would not have shown. */
    bool shaky;
    bool forbidden;     /* which some servers also say of a file that they do not have */
    double retry_after; /* the seconds that the server asks us to wait, or 0 */
};

/* Writes the body to `path`, byte for byte and always from its start. */
bool download_once(const struct sources *s, const char *url, const char *path, struct transfer *out,
                   struct diag *d);
/* Takes proxies' passwords out of the error in `d`, and adds the proxy that libcurl uses for `url`,
 * if there is one. */
void download_explain_route(const char *url, struct diag *d);

#endif
