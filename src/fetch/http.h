/* HTTP and HTTPS requests, through libcurl. */
#ifndef HPCPKG_FETCH_HTTP_H
#define HPCPKG_FETCH_HTTP_H

#include "fetch/login.h"
#include "fetch/sources.h"

enum { HTTP_LONGEST_TEXT = 256 << 20 };

struct transfer {
    const char *final_url; /* where any redirects led */
    bool absent;           /* the server says that it has no such file */
    /* Another try may go better: it was cut, it stalled, or the server was busy. After a success,
     * the server gave no length, so that a cut would not have shown. */
    bool shaky;
    bool forbidden;     /* which some servers also say of a file that they do not have */
    double retry_after; /* the seconds that the server asks us to wait, or 0 */
};

/* Keeps connections open from one request to the next, so close it before a fork. */
struct http {
    const struct sources *sources;
    bool keeps_cookies;
    void *handle;
};

/* A file, a text, or neither. */
struct http_body {
    const char *path, *text;
};

struct http_request {
    const char *method; /* NULL for GET. A HEAD follows no redirect */
    const char *url;
    strs headers;
    /* These two follow no redirect to another scheme, host or port. */
    strs secret_headers;
    const struct login *basic;
    struct http_body body;
    const char *save_as; /* a file for the answer, which otherwise is kept in memory */
};

struct http_reply {
    long status;
    strs headers;
    struct buf body;   /* after a failure too, since it may say why */
    bool is_elsewhere; /* it is from another server, to which a redirect led */
};

/* One try, which fails unless the server reports success. The reply is in the arena of `d`. */
bool http_send(struct http *h, const struct http_request *request, struct http_reply *reply,
               struct transfer *out, struct diag *d);
/* It may be used again afterwards. */
void http_close(struct http *h);

strs http_headers(const struct http_reply *reply, const char *name);
/* The first of those, or NULL. */
const char *http_header(const struct http_reply *reply, const char *name);

/* If the reply is a refusal, notes which login the server of `url` was given, or why none. */
void http_explain_login(const struct http_reply *reply, const char *url, const struct login *login,
                        struct diag *d);
/* Takes proxies' passwords out of the error in `d`, and adds the proxy that libcurl uses for `url`,
 * if there is one. */
void http_explain_route(const char *url, struct diag *d);

#endif
