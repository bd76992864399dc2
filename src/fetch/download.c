#include "fetch/download.h"

#include <ctype.h>
#include <curl/curl.h>
#include <dlfcn.h>
#include <stdlib.h>

enum { MOST_REDIRECTS = 10, CONNECT_SECONDS = 20, STALL_SECONDS = 60 };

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

const char *url_for_display(struct arena *a, const char *url)
{
    const char *host = strstr(url, "://");
    host = host ? host + 3 : url;
    const char *at = memrchr(host, '@', strcspn(host, "/"));
    return at ? str_fmt(a, "%.*s%s", (int)(host - url), url, at + 1) : url;
}

const char *url_local_path(struct arena *a, const char *url)
{
    const char *rest = str_after(url, "file:");
    if (!rest)
        return *url == '/' ? url : NULL;
    if (str_starts(rest, "//"))
        rest = strchrnul(rest + 2, '/');
    struct buf path = {.arena = a};
    for (; *rest; rest++) {
        bool escaped =
            *rest == '%' && isxdigit((unsigned char)rest[1]) && isxdigit((unsigned char)rest[2]);
        buf_char(&path, (char)(escaped ? strtol(str_ndup(a, rest + 1, 2), NULL, 16) : *rest));
        rest += escaped ? 2 : 0;
    }
    return buf_text(&path);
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

/* Accept-Encoding stays unset: with it, a .tar.gz that is labelled gzip would arrive decoded. */
static void configure(CURL *curl, const struct sources *s)
{
#if LIBCURL_VERSION_NUM >= 0x075500
    api.setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    api.setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
#else
    api.setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
    api.setopt(curl, CURLOPT_REDIR_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    api.setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    api.setopt(curl, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    api.setopt(curl, CURLOPT_FAILONERROR, 1L);
    api.setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    api.setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    api.setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    api.setopt(curl, CURLOPT_USERAGENT, "hpcpkg");
    api.setopt(curl, CURLOPT_NOPROGRESS, 0L);
    api.setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    api.setopt(curl, CURLOPT_XFERINFODATA, s);
    if (s->ca_file)
        api.setopt(curl, CURLOPT_CAINFO, s->ca_file);
}

bool download(const struct sources *s, const char *url, const char *path, const char **final_url,
              struct diag *d)
{
    if (!load_curl(d))
        return false;
    FILE *file = fopen(path, "wbe");
    if (!file)
        return diag_errno(d, "cannot write %s", path);
    char problem[CURL_ERROR_SIZE] = "", *reached = NULL;
    CURL *curl = api.init();
    if (!curl)
        out_of_memory();
    configure(curl, s);
    api.setopt(curl, CURLOPT_URL, url);
    api.setopt(curl, CURLOPT_WRITEDATA, file);
    api.setopt(curl, CURLOPT_ERRORBUFFER, problem);
    CURLcode code = api.perform(curl);
    api.getinfo(curl, CURLINFO_EFFECTIVE_URL, &reached);
    *final_url = str_dup(s->arena, str_or(reached, url));
    api.cleanup(curl);
    if (fclose(file) != 0 || code == CURLE_WRITE_ERROR)
        return diag_errno(d, "cannot write %s", path);
    return code == CURLE_OK || diag_fail(d, "%s", *problem ? problem : api.strerror(code));
}
