/* The parts of a URL. */
#ifndef HPCPKG_FETCH_URL_H
#define HPCPKG_FETCH_URL_H

#include "util/public_url.h"

/* The file that a folder name or `file:` URL stands for, or NULL if it is a remote URL. */
const char *url_local_path(struct arena *a, const char *url);
/* What follows `://`, or all of a URL that has no scheme. */
const char *url_after_scheme(const char *url);

struct url_parts {
    const char *login;  /* what stands before an `@`, still escaped; or NULL */
    const char *bare;   /* the URL without that */
    const char *server; /* the host and any port, as they are written */
    const char *host;   /* in lower case, and with no brackets */
    const char *origin; /* scheme, host and port: the same for all URLs of one server */
    const char *rest;   /* the path and the query */
};

struct url_parts url_split(struct arena *a, const char *url);
bool url_is_loopback(struct arena *a, const char *url);
/* Whether a password that is sent there stays off the network, or is encrypted. */
bool url_keeps_secrets(struct arena *a, const char *url);

#endif
