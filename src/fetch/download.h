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
};

/* Writes the body to `path`, byte for byte and always from its start. */
bool download_once(const struct sources *s, const char *url, const char *path, struct transfer *out,
                   struct diag *d);
/* As download_once, with a second try after a shaky failure. */
bool download(const struct sources *s, const char *url, const char *path, const char **final_url,
              struct diag *d);
/* Gives a busy server a moment before a second try. */
void download_pause(void);

#endif
