/* URLs: their escapes, their parts, and what of them must not be shown. */
#ifndef HPCPKG_UTIL_URL_H
#define HPCPKG_UTIL_URL_H

#include "util/text.h"

/* The text, with each `%20` and the like replaced by its byte. */
const char *percent_decode(struct arena *a, const char *text);
/* The text, with all but letters, digits, `-._~` and the characters in `kept` escaped. */
const char *percent_encode(struct arena *a, const char *text, const char *kept);

/* What stands where something private was. */
#define HIDDEN "<hidden>"

/* A URL may hold a login before its host, or a token in its query. This gives it without either,
 * fit to be shown or stored. NULL and a local path stay as they are. */
const char *url_for_display(struct arena *a, const char *url);
/* Likewise, with HIDDEN in the place of each. */
const char *url_hidden(struct arena *a, const char *url);
/* Any text, in which what `url` must not show is HIDDEN. */
const char *url_hide_in(struct arena *a, const char *url, const char *text);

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
