#include "fetch/url.h"

#include "util/percent.h"

#include <arpa/inet.h>
#include <ctype.h>

const char *url_after_scheme(const char *url)
{
    const char *mark = strstr(url, "://");
    return mark ? mark + 3 : url;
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

static const char *lower_case(struct arena *a, const char *text, size_t length)
{
    char *copy = str_ndup(a, text, length);
    for (char *c = copy; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return copy;
}

struct url_parts url_split(struct arena *a, const char *url)
{
    const char *start = url_after_scheme(url), *rest = start + strcspn(start, "/?#"),
               *at = memrchr(start, '@', (size_t)(rest - start)), *from = at ? at + 1 : start,
               *server = str_ndup(a, from, (size_t)(rest - from)),
               *scheme = lower_case(a, url, (size_t)(start - url));
    bool in_brackets = *server == '[';
    size_t length = strcspn(server + in_brackets, in_brackets ? "]" : ":");
    const char *host = lower_case(a, server + in_brackets, length),
               *port = str_or(strchr(server + in_brackets + length, ':'),
                              str_eq(scheme, "https://") ? ":443" : ":80");
    return (struct url_parts){
        .login = at ? str_ndup(a, start, (size_t)(at - start)) : NULL,
        .bare = str_fmt(a, "%s%s", scheme, from),
        .server = server,
        .host = host,
        .origin = str_fmt(a, in_brackets ? "%s[%s]%s" : "%s%s%s", scheme, host, port),
        .rest = rest};
}

bool url_is_loopback(struct arena *a, const char *url)
{
    const char *host = url_split(a, url).host;
    struct in_addr address;
    return str_eq(host, "localhost") || str_eq(host, "::1") ||
           (str_starts(host, "127.") && inet_pton(AF_INET, host, &address) == 1);
}

bool url_keeps_secrets(struct arena *a, const char *url)
{
    return str_starts(url_split(a, url).origin, "https://") || url_is_loopback(a, url);
}
