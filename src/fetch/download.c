#include "fetch/download.h"

#include "fetch/limits.h"
#include "fetch/route.h"
#include "util/fs.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MOST_REDIRECTS = 10 };

struct reply {
    int fd, write_error;
    curl_off_t written, length; /* `length` is -1 if the server gave none */
    curl_off_t retry_after;
    CURLcode code;
    long status, tunnel_status;
    char problem[CURL_ERROR_SIZE];
};

/* libcurl is loaded at the first download. With the thirty libraries that it brings, loading it at
 * start-up would be a quarter of the time of a `spec`. */
static struct {
    __typeof__(curl_easy_init) *init;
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
    return (library && LOAD(init) && LOAD(setopt) && LOAD(perform) && LOAD(getinfo) &&
            LOAD(cleanup) && LOAD(strerror)) ||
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

static size_t on_data(char *bytes, size_t size, size_t count, void *context)
{
    struct reply *reply = context;
    reply->written += (curl_off_t)(size * count);
    if (reply->written > SOURCE_MOST_BYTES)
        return 0;
    if (!fs_write_all(reply->fd, bytes, size * count))
        reply->write_error = errno;
    return reply->write_error ? 0 : size * count;
}

static void allow_only_http(CURL *curl)
{
#if LIBCURL_VERSION_NUM >= 0x075500
    api.setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    api.setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
#else
    api.setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
    api.setopt(curl, CURLOPT_REDIR_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
}

/* Accept-Encoding stays unset: with it, a .tar.gz that is labelled gzip would arrive decoded. */
static void configure(CURL *curl, const struct sources *s, unsigned stall_seconds)
{
    allow_only_http(curl);
    api.setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    api.setopt(curl, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    api.setopt(curl, CURLOPT_FAILONERROR, 1L);
    api.setopt(curl, CURLOPT_COOKIEFILE, ""); /* some redirects work only with their cookie */
    api.setopt(curl, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)SOURCE_MOST_BYTES);
    api.setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)stall_seconds);
    api.setopt(curl, CURLOPT_LOW_SPEED_LIMIT, (long)ROUTE_STALL_RATE);
    api.setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)stall_seconds);
    api.setopt(curl, CURLOPT_USERAGENT, "hpcpkg");
    api.setopt(curl, CURLOPT_NOPROGRESS, 0L);
    api.setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    api.setopt(curl, CURLOPT_XFERINFODATA, s);
    if (route_ca_file(s)) {
        api.setopt(curl, CURLOPT_CAINFO, route_ca_file(s));
        api.setopt(curl, CURLOPT_PROXY_CAINFO, route_ca_file(s));
    }
}

/* Returns the URL that was reached. */
static const char *perform(const struct sources *s, const char *url, unsigned stall_seconds,
                           struct reply *reply)
{
    char *reached = NULL;
    CURL *curl = open_handle();
    configure(curl, s, stall_seconds);
    api.setopt(curl, CURLOPT_URL, url);
    api.setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    api.setopt(curl, CURLOPT_WRITEDATA, reply);
    api.setopt(curl, CURLOPT_ERRORBUFFER, reply->problem);
    reply->code = api.perform(curl);
    api.getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
    api.getinfo(curl, CURLINFO_HTTP_CONNECTCODE, &reply->tunnel_status);
    api.getinfo(curl, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &reply->length);
#if LIBCURL_VERSION_NUM >= 0x074200
    api.getinfo(curl, CURLINFO_RETRY_AFTER, &reply->retry_after);
#endif
    api.getinfo(curl, CURLINFO_EFFECTIVE_URL, &reached);
    url = reached && *reached ? str_dup(s->arena, reached) : url;
    api.cleanup(curl);
    return url;
}

static bool is_shaky(const struct reply *reply)
{
    long status = reply->tunnel_status >= 300 ? reply->tunnel_status : reply->status;
    if (status >= 400)
        return status == 408 || status == 429 || status >= 500;
    switch (reply->code) {
    case CURLE_OK:
        return reply->length < 0;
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

static void describe_failure(const struct reply *reply, unsigned stall_seconds, struct diag *d)
{
    if (reply->tunnel_status >= 300)
        diag_fail(d, "the proxy answered with HTTP status %ld", reply->tunnel_status);
    else if (reply->code == CURLE_OK || reply->code == CURLE_HTTP_RETURNED_ERROR)
        diag_fail(d, "HTTP status %ld", reply->status);
    else if (reply->code == CURLE_FILESIZE_EXCEEDED || reply->written > SOURCE_MOST_BYTES)
        diag_fail(d, "it is larger than the limit of %d GiB", SOURCE_MOST_GIBIBYTES);
    else if (reply->code == CURLE_OPERATION_TIMEDOUT)
        diag_fail(d, "it stalled for %u s, after %lld bytes", stall_seconds,
                  (long long)reply->written);
    else
        diag_fail(d, "%s", *reply->problem ? reply->problem : api.strerror(reply->code));

    if (reply->status == 407 || reply->tunnel_status == 407)
        diag_hint(d, "the proxy wants a login: write it as http://USER:PASSWORD@HOST:PORT");
    if (reply->code == CURLE_OPERATION_TIMEDOUT)
        diag_hint(d, "to wait longer, set " ROUTE_STALL_VARIABLE);
    if (reply->code == CURLE_PEER_FAILED_VERIFICATION ||
        strstr(reply->problem, "certificate problem"))
        diag_hint(d, "if your site has its own certificate authority, name its PEM file as "
                     "`ca_file` in the configuration");
}

bool download_once(const struct sources *s, const char *url, const char *path, struct transfer *out,
                   struct diag *d)
{
    unsigned stall_seconds;
    *out = (struct transfer){.final_url = url};
    if (!route_stall_seconds(&stall_seconds, d) || !load_curl(d))
        return false;
    struct reply reply = {.fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)};
    if (reply.fd < 0)
        return diag_errno(d, "cannot write %s", path);
    out->final_url = perform(s, url, stall_seconds, &reply);
    if (close(reply.fd) != 0 || reply.write_error) {
        errno = reply.write_error ? reply.write_error : errno;
        return diag_errno(d, "cannot write %s", path);
    }
    out->absent = reply.status == 404 || reply.status == 410;
    out->forbidden = reply.status == 403;
    out->shaky = is_shaky(&reply);
    out->retry_after = (double)reply.retry_after;
    /* To libcurl, a redirect that leads nowhere is a success too. */
    if (reply.code == CURLE_OK && (reply.status == 200 || reply.status == 203))
        return true;
    describe_failure(&reply, stall_seconds, d);
    download_explain_route(out->final_url, d);
    return false;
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

void download_explain_route(const char *url, struct diag *d)
{
    if (route_names_proxy())
        route_explain(
            url, load_curl(&(struct diag){.arena = d->arena}) && is_exempt_from_proxies(url), d);
}
