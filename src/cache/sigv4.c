#include "cache/sigv4.h"

#include "util/crypto.h"
#include "util/url.h"
#include "util/utc.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

void sigv4_sign(struct arena *a, const struct sigv4_signer *signer, const char *sha256,
                struct http_request *request)
{
    struct url_parts url = url_split(a, request->url);
    const char *moment = utc_text(a, time(NULL), "%Y%m%dT%H%M%SZ"),
               *day = str_ndup(a, moment, strcspn(moment, "T")), *query = strchrnul(url.rest, '?');
    strs added = STRS(a, str_fmt(a, "host:%s", url.server),
                      str_fmt(a, "x-amz-content-sha256:%s", sha256),
                      str_fmt(a, "x-amz-date:%s", moment)),
         all = {0}, names = {0};
    if (signer->session_token)
        PUSH(a, added, str_fmt(a, "x-amz-security-token:%s", signer->session_token));
    strs_extend(a, &all, added);
    strs_extend(a, &all, request->headers);
    strs_sort(all);
    EACH (line, all)
        PUSH(a, names, str_ndup(a, *line, strcspn(*line, ":")));

    const char *covered = strs_join(a, names, ";"),
               *canonical = str_fmt(a, "%s\n%.*s\n%s\n%s\n\n%s\n%s", str_or(request->method, "GET"),
                                    (int)(query - url.rest), url.rest, query + (*query == '?'),
                                    strs_join(a, all, "\n"), covered, sha256);
    strs chain = STRS(a, day, signer->region, "s3", "aws4_request");
    const char *scope = strs_join(a, chain, "/");
    PUSH(a, chain,
         str_fmt(a, ALGORITHM "\n%s\n%s\n%s", moment, scope,
                 sha256_hex(a, canonical, strlen(canonical))));
    PUSH(a, added,
         str_fmt(a, "Authorization: " ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                 signer->keys.user, scope, covered,
                 sha256_hmac_chain(a, str_fmt(a, "AWS4%s", signer->keys.password), chain)));
    request->secret_headers = added;
}
