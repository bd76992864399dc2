#include "util/url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>

const char *percent_decode(struct arena *a, const char *text)
{
    struct buf plain = {.arena = a};
    for (; *text; text++) {
        bool escaped =
            *text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        buf_char(&plain, (char)(escaped ? strtol(str_ndup(a, text + 1, 2), NULL, 16) : *text));
        text += escaped ? 2 : 0;
    }
    return buf_text(&plain);
}

const char *percent_encode(struct arena *a, const char *text, const char *kept)
{
    struct buf escaped = {.arena = a};
    for (; *text; text++) {
        if (isalnum((unsigned char)*text) || strchr("-._~", *text) || strchr(kept, *text))
            buf_char(&escaped, *text);
        else
            buf_fmt(&escaped, "%%%02X", (unsigned char)*text);
    }
    return buf_text(&escaped);
}

/* The URL is `scheme`, `login` and an `@`, `address`, and a `?` and `query`. */
struct pieces {
    const char *scheme, *login, *address, *query;
};

static const char *end_of_login(const char *host)
{
    size_t length = strcspn(host, "/?#");
    const char *at = memrchr(host, '@', length), *colon = memchr(host, ':', length);
    /* If what follows the colon is no port, it starts a password that has an unescaped `/`. */
    if (!at && colon && *host != '[' &&
        colon + 1 + strspn(colon + 1, "0123456789") != host + length)
        at = strrchr(host, '@');
    return at;
}

static struct pieces take_apart(struct arena *a, const char *url)
{
    const char *separator = strstr(url, "://"), *host = separator ? separator + 3 : url;
    if (*url == '/' || str_starts(url, "file:"))
        return (struct pieces){.scheme = "", .address = url};
    /* The user `git` of an ssh address is no secret, and the address does not work without it. */
    const char *at = end_of_login(host);
    if (!str_starts(url, "http") && str_starts(host, "git@") && at == host + strlen("git"))
        at = NULL;
    const char *address = at ? at + 1 : host, *end = strchrnul(address, '?');
    return (struct pieces){str_ndup(a, url, (size_t)(host - url)),
                           at ? str_ndup(a, host, (size_t)(at - host)) : NULL,
                           str_ndup(a, address, (size_t)(end - address)), *end ? end + 1 : NULL};
}

const char *url_for_display(struct arena *a, const char *url)
{
    if (!url || !strpbrk(url, "@?"))
        return url;
    struct pieces p = take_apart(a, url);
    return str_fmt(a, "%s%s", p.scheme, p.address);
}

const char *url_hidden(struct arena *a, const char *url)
{
    struct pieces p = take_apart(a, url);
    return str_fmt(a, "%s%s%s%s", p.scheme, p.login ? HIDDEN "@" : "", p.address,
                   p.query ? "?" HIDDEN : "");
}

const char *url_hide_in(struct arena *a, const char *url, const char *text)
{
    struct pieces p = take_apart(a, url);
    if (p.login)
        text = str_replace(a, text, str_fmt(a, "%s@", p.login), HIDDEN "@");
    return p.query ? str_replace(a, text, str_fmt(a, "?%s", p.query), "?" HIDDEN) : text;
}

const char *url_after_scheme(const char *url)
{
    const char *separator = strstr(url, "://");
    return separator ? separator + 3 : url;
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
