#include "fetch/url.h"

#include "util/percent.h"

const char *url_after_scheme(const char *url)
{
    const char *mark = strstr(url, "://");
    return mark ? mark + 3 : url;
}

const char *url_for_display(struct arena *a, const char *url)
{
    const char *host = url_after_scheme(url);
    size_t length = strcspn(host, "/");
    const char *at = memrchr(host, '@', length), *colon = memchr(host, ':', length);
    /* What is no port is the start of a password in which a `/` was typed as it is. */
    if (!at && colon && *host != '[' &&
        colon + 1 + strspn(colon + 1, "0123456789") != host + length)
        at = strrchr(host, '@');
    return at ? str_fmt(a, "%.*s%s", (int)(host - url), url, at + 1) : url;
}

const char *url_local_path(struct arena *a, const char *url)
{
    const char *rest = str_after(url, "file:");
    if (!rest)
        return *url == '/' ? url : NULL;
    if (str_starts(rest, "//"))
        rest = strchrnul(rest + 2, '/');
    return percent_decode(a, rest);
}
