#include "fetch/http.h"

#include "fetch/limits.h"
#include "fetch/route.h"
#include "util/fs.h"
#include "util/url.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MOST_REDIRECTS = 10, MOST_HEADERS = 500, LONGEST_COMPLAINT = 65536, BLOCK = 256 << 10 };

/* One request and its answer. Each redirect is another. */
struct exchange {
    const struct http *http;
    const struct http_request *request;
    struct http_reply *reply;
    unsigned stall_seconds;
    int from, to; /* the files of the two bodies, or -1 */
    int read_error, write_error;
    curl_off_t to_send, sent;
    curl_off_t written, length; /* `length` is -1 if the server gave none */
    curl_off_t retry_after;
    const char *redirect;
    CURLcode code;
    long tunnel_status;
    char problem[CURL_ERROR_SIZE];
};

/* libcurl is loaded at the first request. With the thirty libraries that it brings, loading it at
 * start-up would be a quarter of the time of a `spec`. */
static struct {
    __typeof__(curl_easy_init) *init;
    __typeof__(curl_easy_reset) *reset;
    __typeof__(curl_easy_setopt) *setopt;
    __typeof__(curl_easy_perform) *perform;
    __typeof__(curl_easy_getinfo) *getinfo;
    __typeof__(curl_easy_cleanup) *cleanup;
    __typeof__(curl_easy_strerror) *strerror;
} api;

static bool load_curl(struct diag *d)
{
    void *library = dlopen("libcurl.so.4", RTLD_LAZY);
#define LOAD(name) (api.name = (__typeof__(api.name))dlsym(library, "curl_easy_" #name))
    return (library && LOAD(init) && LOAD(reset) && LOAD(setopt) && LOAD(perform) &&
            LOAD(getinfo) && LOAD(cleanup) && LOAD(strerror)) ||
           diag_fail(d, "cannot load libcurl: %s", dlerror());
}

static CURL *open_handle(void)
{
    CURL *curl = api.init();
    if (!curl)
        out_of_memory();
    return curl;
}

static int on_progress(void *context, curl_off_t total, curl_off_t done, curl_off_t to_send,
                       curl_off_t sent)
{
    const struct sources *s = context;
    (void)to_send;
    (void)sent;
    if (s->progress && done)
        s->progress(s->context, (double)done, (double)total);
    return 0;
}

static bool is_success(long status)
{
    return status >= 200 && status < 300;
}

static size_t on_header(char *bytes, size_t size, size_t count, void *context)
{
    struct http_reply *reply = context;
    struct arena *a = reply->body.arena;
    const char *line = str_trim(a, str_ndup(a, bytes, size * count));
    if (str_starts(line, "HTTP/"))
        reply->headers.n = 0;
    PUSH(a, reply->headers, line);
    return reply->headers.n > MOST_HEADERS ? 0 : size * count;
}

static curl_off_t most_bytes(const struct exchange *x)
{
    return x->request->save_as ? SOURCE_MOST_BYTES : HTTP_LONGEST_TEXT;
}

static size_t on_data(char *bytes, size_t size, size_t count, void *context)
{
    struct exchange *x = context;
    long status = 0;
    api.getinfo(x->http->handle, CURLINFO_RESPONSE_CODE, &status);
    x->written += (curl_off_t)(size * count);
    if (x->written > (status >= 400 ? LONGEST_COMPLAINT : most_bytes(x)))
        return 0;
    if (status >= 400 || (is_success(status) && x->to < 0))
        buf_add_n(&x->reply->body, bytes, size * count);
    else if (is_success(status) && !fs_write_all(x->to, bytes, size * count))
        x->write_error = errno;
    return x->write_error ? 0 : size * count;
}

static size_t on_send(char *bytes, size_t size, size_t count, void *context)
{
    struct exchange *x = context;
    size_t left = (size_t)(x->to_send - x->sent),
           wanted = size * count < left ? size * count : left;
    ssize_t got = (ssize_t)wanted;
    if (x->from < 0)
        memcpy(bytes, x->request->body.text + x->sent, wanted);
    else
        got = pread(x->from, bytes, wanted, x->sent);
    if (got < 0) {
        x->read_error = errno;
        return CURL_READFUNC_ABORT;
    }
    x->sent += got;
    return (size_t)got;
}

/* libcurl starts again if the server has closed a connection that was kept. */
static int on_seek(void *context, curl_off_t offset, int whence)
{
    ((struct exchange *)context)->sent = offset;
    return whence == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_CANTSEEK;
}

static void allow_only_http(CURL *curl)
{
#if LIBCURL_VERSION_NUM >= 0x075500
    api.setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    api.setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
}

/* Accept-Encoding stays unset: with it, a .tar.gz that is labelled gzip would arrive decoded. */
static void configure(CURL *curl, struct exchange *x)
{
    const struct sources *s = x->http->sources;
    api.reset(curl);
    allow_only_http(curl);
    /* An empty line turns cookies on. So does an empty COOKIEFILE, which 7.88 leaks at a reset. */
    if (x->http->keeps_cookies)
        api.setopt(curl, CURLOPT_COOKIELIST, "");
    api.setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)x->stall_seconds);
    api.setopt(curl, CURLOPT_LOW_SPEED_LIMIT, (long)ROUTE_STALL_RATE);
    api.setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)x->stall_seconds);
    api.setopt(curl, CURLOPT_USERAGENT, "hpcpkg");
    api.setopt(curl, CURLOPT_BUFFERSIZE, (long)BLOCK);
    api.setopt(curl, CURLOPT_NOPROGRESS, 0L);
    api.setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    api.setopt(curl, CURLOPT_XFERINFODATA, s);
    api.setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    api.setopt(curl, CURLOPT_HEADERDATA, x->reply);
    api.setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    api.setopt(curl, CURLOPT_WRITEDATA, x);
    api.setopt(curl, CURLOPT_ERRORBUFFER, x->problem);
    if (route_ca_file(s)) {
        api.setopt(curl, CURLOPT_CAINFO, route_ca_file(s));
        api.setopt(curl, CURLOPT_PROXY_CAINFO, route_ca_file(s));
    }
}

static void choose_method(CURL *curl, struct exchange *x)
{
    const struct http_request *r = x->request;
    api.setopt(curl, CURLOPT_CUSTOMREQUEST, r->method);
    if (str_eq(r->method, "HEAD"))
        api.setopt(curl, CURLOPT_NOBODY, 1L);
    else
        api.setopt(curl, CURLOPT_MAXFILESIZE_LARGE, most_bytes(x));
    if (!r->body.path && !r->body.text)
        return;
    api.setopt(curl, CURLOPT_UPLOAD, 1L);
    api.setopt(curl, CURLOPT_INFILESIZE_LARGE, x->to_send);
    api.setopt(curl, CURLOPT_READFUNCTION, on_send);
    api.setopt(curl, CURLOPT_READDATA, x);
    api.setopt(curl, CURLOPT_SEEKFUNCTION, on_seek);
    api.setopt(curl, CURLOPT_SEEKDATA, x);
}

static struct curl_slist *add_headers(struct arena *a, struct curl_slist *list, strs lines)
{
    EACH (line, lines) {
        struct curl_slist *item = NEW(a, struct curl_slist);
        *item = (struct curl_slist){str_dup(a, *line), list};
        list = item;
    }
    return list;
}

/* libcurl follows no redirect itself, since before 7.83 it takes a login along to another port. */
static void perform(struct arena *a, struct exchange *x, const char *url)
{
    const struct http_request *r = x->request;
    struct url_parts parts = url_split(a, url);
    CURL *curl = x->http->handle;
    char *redirect = NULL;
    *x->reply = (struct http_reply){
        .body = {.arena = a}, .is_elsewhere = !str_eq(parts.origin, url_split(a, r->url).origin)};
    x->sent = x->written = 0;
    configure(curl, x);
    choose_method(curl, x);
    struct curl_slist *headers = add_headers(a, NULL, r->headers);
    if (!r->body.path) /* only a file is worth asking first whether it would be refused */
        headers = add_headers(a, headers, STRS(a, "Expect:"));
    if (!x->reply->is_elsewhere) {
        url = parts.bare;
        headers = add_headers(a, headers, r->secret_headers);
        if (r->basic && r->basic->user) {
            api.setopt(curl, CURLOPT_USERNAME, r->basic->user);
            api.setopt(curl, CURLOPT_PASSWORD, r->basic->password);
        }
    }
    api.setopt(curl, CURLOPT_URL, url);
    api.setopt(curl, CURLOPT_HTTPHEADER, headers);
    x->code = api.perform(curl);
    api.getinfo(curl, CURLINFO_RESPONSE_CODE, &x->reply->status);
    api.getinfo(curl, CURLINFO_HTTP_CONNECTCODE, &x->tunnel_status);
    api.getinfo(curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &x->length);
#if LIBCURL_VERSION_NUM >= 0x074200
    api.getinfo(curl, CURLINFO_RETRY_AFTER, &x->retry_after);
#endif
    api.getinfo(curl, CURLINFO_REDIRECT_URL, &redirect);
    api.setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    api.setopt(curl, CURLOPT_NOPROGRESS, 1L);
    /* The other redirects turn a request into a GET, which would not do what was asked. */
    long status = x->reply->status;
    bool follows = !r->method || (!str_eq(r->method, "HEAD") && (status == 307 || status == 308));
    x->redirect = redirect && follows ? str_dup(a, redirect) : NULL;
}

static bool is_shaky(const struct exchange *x)
{
    long status = x->tunnel_status >= 300 ? x->tunnel_status : x->reply->status;
    if (status >= 400)
        return status == 408 || status == 429 || status >= 500;
    switch (x->code) {
    case CURLE_OK:
        return x->length < 0;
    case CURLE_PARTIAL_FILE:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return true;
    default:
        return false;
    }
}

static void describe_failure(const struct exchange *x, struct diag *d)
{
    if (x->tunnel_status >= 300)
        diag_fail(d, "the proxy answered with HTTP status %ld", x->tunnel_status);
    else if (x->redirect)
        diag_fail(d, "it has more than the limit of %d redirects", MOST_REDIRECTS);
    else if (x->code == CURLE_OK || x->reply->status >= 400)
        diag_fail(d, "HTTP status %ld", x->reply->status);
    else if (x->code == CURLE_FILESIZE_EXCEEDED || x->written > most_bytes(x))
        diag_fail(d, "it is larger than the limit of %g GiB", (double)most_bytes(x) / (1 << 30));
    else if (x->code == CURLE_OPERATION_TIMEDOUT)
        diag_fail(d, "it stalled for %u s, after %lld bytes", x->stall_seconds,
                  (long long)x->written + x->sent);
    else
        diag_fail(d, "%s", *x->problem ? x->problem : api.strerror(x->code));

    if (x->reply->status == 407 || x->tunnel_status == 407)
        diag_hint(d, "the proxy wants a login: write it as http://USER:PASSWORD@HOST:PORT");
    if (x->code == CURLE_OPERATION_TIMEDOUT)
        diag_hint(d, "to wait longer, set " ROUTE_STALL_VARIABLE);
    if (x->code == CURLE_PEER_FAILED_VERIFICATION || strstr(x->problem, "certificate problem"))
        diag_hint(d, "if your site has its own certificate authority, name its PEM file as "
                     "`ca_file` in the configuration");
}

static bool open_files(struct exchange *x, struct diag *d)
{
    const struct http_request *r = x->request;
    struct stat st;
    x->to_send = r->body.text ? (curl_off_t)strlen(r->body.text) : 0;
    if (r->body.path) {
        x->from = open(r->body.path, O_RDONLY | O_CLOEXEC);
        if (x->from < 0 || fstat(x->from, &st) != 0)
            return diag_errno(d, "cannot read %s", r->body.path);
        x->to_send = st.st_size;
    }
    if (r->save_as)
        x->to = open(r->save_as, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return !r->save_as || x->to >= 0 || diag_errno(d, "cannot write %s", r->save_as);
}

static bool close_files(struct exchange *x, struct diag *d)
{
    if (x->from >= 0)
        close(x->from);
    if (x->to >= 0 && close(x->to) != 0 && !x->write_error)
        x->write_error = errno;
    errno = x->read_error ? x->read_error : x->write_error;
    if (x->read_error)
        return diag_errno(d, "cannot read %s", x->request->body.path);
    return !x->write_error || diag_errno(d, "cannot write %s", x->request->save_as);
}

static bool check_secrets(const struct http_request *r, struct diag *d)
{
    EACH (line, r->secret_headers)
        if (strpbrk(*line, "\r\n"))
            return diag_fail(d, "the login or its token has a line break in it");
    return true;
}

bool http_send(struct http *h, const struct http_request *r, struct http_reply *reply,
               struct transfer *out, struct diag *d)
{
    struct arena *a = d->arena;
    struct exchange x = {.http = h, .request = r, .reply = reply, .from = -1, .to = -1};
    *reply = (struct http_reply){.body = {.arena = a}};
    *out = (struct transfer){.final_url = r->url};
    if (!check_secrets(r, d) || !route_stall_seconds(&x.stall_seconds, d) ||
        !(h->handle || load_curl(d)))
        return false;
    h->handle = h->handle ? h->handle : open_handle();
    bool ok = open_files(&x, d);
    for (int i = 0; ok && i <= MOST_REDIRECTS && (!i || x.redirect); i++) {
        out->final_url = str_or(x.redirect, r->url);
        perform(a, &x, out->final_url);
    }
    if (!close_files(&x, d) || !ok)
        return false;
    out->absent = reply->status == 404 || reply->status == 410;
    out->forbidden = reply->status == 403;
    out->shaky = is_shaky(&x);
    out->retry_after = (double)x.retry_after;
    if (x.code == CURLE_OK &&
        (r->method ? is_success(reply->status) : reply->status == 200 || reply->status == 203))
        return true;
    describe_failure(&x, d);
    http_explain_route(out->final_url, d);
    return false;
}

void http_close(struct http *h)
{
    if (h->handle)
        api.cleanup(h->handle);
    h->handle = NULL;
}

strs http_headers(const struct http_reply *reply, const char *name)
{
    struct arena *a = reply->body.arena;
    size_t length = strlen(name);
    strs values = {0};
    EACH (line, reply->headers)
        if (strncasecmp(*line, name, length) == 0 && (*line)[length] == ':')
            PUSH(a, values, str_trim(a, *line + length + 1));
    return values;
}

const char *http_header(const struct http_reply *reply, const char *name)
{
    strs values = http_headers(reply, name);
    return values.n ? values.at[0] : NULL;
}

void http_explain_login(const struct http_reply *reply, const char *url, const struct login *login,
                        struct diag *d)
{
    const char *server = url_split(d->arena, url).server;
    if (reply->status != 401 && reply->status != 403)
        return;
    if (reply->is_elsewhere && login->user)
        diag_note(d, "the login for %s follows no redirect to another host or port", server);
    else if (login->user)
        diag_note(d, "%s refused the login from %s", server, login->origin);
    else if (!reply->is_elsewhere)
        diag_note(d, "%s was given no login, as %s", server, login->lack);
}

static int stop_before_lookup(void *resolver, void *reserved, void *context)
{
    (void)resolver;
    (void)reserved;
    *(bool *)context = true;
    return 1;
}

/* What `no_proxy` means depends on libcurl's version, so it is asked, with no use of the network:
 * given a proxy of an unknown kind, it gets as far as looking up the host only if it is exempt. */
static bool is_exempt_from_proxies(const char *url)
{
    bool exempt = false;
    CURL *curl = open_handle();
    allow_only_http(curl);
    api.setopt(curl, CURLOPT_URL, url);
    api.setopt(curl, CURLOPT_PROXY, "none://none");
    api.setopt(curl, CURLOPT_RESOLVER_START_FUNCTION, stop_before_lookup);
    api.setopt(curl, CURLOPT_RESOLVER_START_DATA, &exempt);
    api.perform(curl);
    api.cleanup(curl);
    return exempt;
}

void http_explain_route(const char *url, struct diag *d)
{
    if (route_names_proxy())
        route_explain(
            url, load_curl(&(struct diag){.arena = d->arena}) && is_exempt_from_proxies(url), d);
}
