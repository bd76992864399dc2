/* AWS's Signature Version 4, for S3. libcurl has it only from 7.75, and with faults. */
#ifndef HPCPKG_CACHE_SIGV4_H
#define HPCPKG_CACHE_SIGV4_H

#include "fetch/http.h"

struct sigv4_signer {
    struct login keys;
    const char *session_token; /* or NULL */
    const char *region;
};

/* Gives the request its secret headers. Its URL has to be escaped as S3 does it, with the query in
 * order, and its headers have to be in lower case with no space. `sha256` is that of its body. */
void sigv4_sign(struct arena *a, const struct sigv4_signer *signer, const char *sha256,
                struct http_request *request);

#endif
