#include "util/public_url.h"

/* The URL is `scheme`, `login` and an `@`, `address`, and a `?` and `query`. */
struct pieces {
    const char *scheme, *login, *address, *query;
};

static const char *end_of_login(const char *host)
{
    size_t length = strcspn(host, "/?#");
    const char *at = memrchr(host, '@', length), *colon = memchr(host, ':', length);
    /* What is no port is the start of a password in which a `/` was typed as it is. */
    if (!at && colon && *host != '[' &&
        colon + 1 + strspn(colon + 1, "0123456789") != host + length)
        at = strrchr(host, '@');
    return at;
}

static struct pieces take_apart(struct arena *a, const char *url)
{
    const char *mark = strstr(url, "://"), *host = mark ? mark + 3 : url;
    if (*url == '/' || str_starts(url, "file:"))
        return (struct pieces){.scheme = "", .address = url};
    /* All who reach a forge by ssh are its user `git`, and the address is of no use without. */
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
