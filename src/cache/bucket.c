/* A binary cache's files in a folder of an S3 bucket. */
#include "cache/sigv4.h"
#include "cache/storage.h"
#include "util/crypto.h"
#include "util/pattern.h"
#include "util/proc.h"
#include "util/url.h"
#include "util/utc.h"

#include <stdlib.h>

#define SHA256_HEADER "x-amz-meta-sha256"

struct bucket {
    const char *url;    /* of the bucket, with no last slash */
    const char *folder; /* empty, or with one */
    struct sigv4_signer signer;
};

static bool find_server(struct arena *a, const char *name, struct bucket *b, struct diag *d)
{
    const char *endpoint = env_value("AWS_ENDPOINT_URL"), *region = b->signer.region;
    if (region[strspn(region, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_")])
        return diag_input(d, "AWS_REGION is a name such as eu-west-1, not `%s`", region);
    if (endpoint && !pattern_find(a, "^https?://[^/@?# ]+(/[A-Za-z0-9/._~-]*)?$", endpoint))
        return diag_input(d, "AWS_ENDPOINT_URL is an http or https URL with no login and no query");
    if (endpoint)
        b->url = str_fmt(a, "%s%s%s", endpoint, str_ends(endpoint, "/") ? "" : "/", name);
    else if (strchr(name, '.')) /* which the certificate would not cover in a host's name */
        b->url = str_fmt(a, "https://s3.%s.amazonaws.com/%s", region, name);
    else
        b->url = str_fmt(a, "https://%s.s3.%s.amazonaws.com", name, region);
    return true;
}

static bool open_bucket(struct storage *s, struct diag *d)
{
    struct arena *a = s->arena;
    struct bucket *b = s->own = NEW(a, struct bucket);
    strs parts = str_split(a, url_after_scheme(s->url), "/");
    if (!parts.n || !pattern_find(a, "^s3://[A-Za-z0-9][A-Za-z0-9._-]*(/|$)", s->url) ||
        strs_has(parts, ".") || strs_has(parts, ".."))
        return diag_input(d, "%s is not s3://BUCKET or s3://BUCKET/FOLDER, with no login",
                          s->shown);
    b->folder = "";
    for (size_t i = 1; i < parts.n; i++)
        b->folder = str_fmt(a, "%s%s/", b->folder, parts.at[i]);
    b->signer.region = str_or(env_value("AWS_REGION"), "us-east-1");
    if (!find_server(a, parts.at[0], b, d))
        return false;
    b->signer.keys = login_from_variables(a, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", b->url);
    b->signer.session_token =
        env_value("AWS_ACCESS_KEY_ID") ? env_value("AWS_SESSION_TOKEN") : NULL;
    return true;
}

/* With no keys it is not signed, which does for a public bucket. */
static bool send_signed(struct storage *s, struct http_request request, const char *sha256,
                        struct http_reply *reply, struct attempt *t)
{
    struct arena *a = t->diag.arena;
    const struct bucket *b = s->own;
    if (b->signer.keys.user)
        sigv4_sign(a, &b->signer, str_or(sha256, sha256_hex(a, "", 0)), &request);
    if (storage_send(s, &request, reply, t))
        return true;
    /* A session's token that is bad or too old is a bad request to S3. */
    struct http_reply verdict = *reply;
    if (strstr(t->diag.message, "Token"))
        verdict.status = 403;
    http_explain_login(&verdict, b->url, &b->signer.keys, &t->diag);
    const char *region =
        str_or(http_header(reply, "x-amz-bucket-region"),
               pattern_find(a, "<Region>([a-z0-9-]+)</Region>", buf_lines(&reply->body)));
    if (region && !str_eq(region, b->signer.region))
        diag_note(&t->diag, "the bucket is in %s, so set AWS_REGION to that", region);
    return false;
}

static struct http_request request_for(const struct storage *s, const char *method,
                                       const struct storage_call *c, struct attempt *t)
{
    struct arena *a = t->diag.arena;
    const struct bucket *b = s->own;
    const char *key = percent_encode(a, str_fmt(a, "%s%s", b->folder, c->name), "/");
    return (struct http_request){.method = method, .url = str_fmt(a, "%s/%s", b->url, key)};
}

static bool get(struct storage *s, struct storage_call *c, struct attempt *t)
{
    struct http_request request = request_for(s, NULL, c, t);
    struct http_reply reply;
    request.save_as = c->path;
    bool ok = send_signed(s, request, NULL, &reply, t);
    c->contents = reply.body;
    return ok;
}

static bool put(struct storage *s, struct storage_call *c, struct attempt *t)
{
    struct arena *a = t->diag.arena;
    struct http_request request = request_for(s, "PUT", c, t);
    struct http_reply reply;
    request.headers = STRS(a, str_fmt(a, SHA256_HEADER ":%s", c->sha256));
    request.body = (struct http_body){c->path, c->text};
    return send_signed(s, request, c->sha256, &reply, t);
}

static bool look(struct storage *s, struct storage_call *c, struct attempt *t)
{
    struct http_reply reply;
    if (!send_signed(s, request_for(s, "HEAD", c, t), NULL, &reply, t))
        return false;
    if (!c->sha256 || str_eq(c->sha256, http_header(&reply, SHA256_HEADER)))
        c->file = (struct storage_file){
            true, strtod(str_or(http_header(&reply, "Content-Length"), "0"), NULL),
            utc_parse(http_header(&reply, "Last-Modified"), "%a, %d %b %Y %H:%M:%S GMT")};
    return true;
}

/* The text of the next such element, from *xml on; or NULL. */
static const char *next_element(struct arena *a, const char **xml, const char *name)
{
    const char *start = strstr(*xml, str_fmt(a, "<%s>", name));
    if (!start)
        return NULL;
    start += strlen(name) + 2;
    *xml = strchrnul(start, '<');
    return str_ndup(a, start, (size_t)(*xml - start));
}

/* With the delimiter only the folder's own files are listed. Their names need no escapes in XML,
 * unlike the folder's, if they are a cache's. */
static bool list(struct storage *s, struct storage_call *c, struct attempt *t)
{
    struct arena *a = t->diag.arena;
    const struct bucket *b = s->own;
    const char *start = percent_encode(a, str_fmt(a, "%s%s", b->folder, c->name), "");
    struct map seen = {0};
    c->names = (strs){0};
    for (const char *page = ""; map_add(a, &seen, page);) {
        struct http_reply reply;
        const char *url =
            str_fmt(a, "%s/?%sdelimiter=%%2F&list-type=2&prefix=%s", b->url, page, start);
        if (!send_signed(s, (struct http_request){.url = url}, NULL, &reply, t))
            return false;
        const char *xml = buf_lines(&reply.body), *rest = xml;
        if (!strstr(xml, "</ListBucketResult>"))
            return diag_fail(&t->diag, "the answer is no bucket's list of files");
        for (const char *key; (key = next_element(a, &rest, "Key"));)
            PUSH(a, c->names, strrchr(key, '/') ? strrchr(key, '/') + 1 : key);
        if (!strstr(xml, "<IsTruncated>true<"))
            return true;
        page = str_fmt(
            a, "continuation-token=%s&",
            percent_encode(a, str_or(next_element(a, &xml, "NextContinuationToken"), ""), ""));
    }
    return diag_fail(&t->diag, "its pages of files go round in a circle");
}

static bool remove_object(struct storage *s, struct storage_call *c, struct attempt *t)
{
    struct http_reply reply;
    return send_signed(s, request_for(s, "DELETE", c, t), NULL, &reply, t);
}

const struct storage_kind BUCKET_STORAGE = {.open = open_bucket,
                                            .get = get,
                                            .put = put,
                                            .look = look,
                                            .list = list,
                                            .remove = remove_object,
                                            .has_editions = true};
