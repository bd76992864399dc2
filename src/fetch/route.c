#include "fetch/route.h"

#include "util/proc.h"
#include "util/url.h"

#include <stdlib.h>

/* In the order in which libcurl looks. It never reads HTTP_PROXY. */
static const struct {
    const char *name, *scheme;
} PROXIES[] = {{"http_proxy", "http://"},
               {"https_proxy", "https://"},
               {"HTTPS_PROXY", "https://"},
               {"all_proxy", "http"},
               {"ALL_PROXY", "http"}};

bool route_stall_seconds(unsigned *out, struct diag *d)
{
    enum { USUAL = 30, MOST = 86400 };
    const char *text = env_value(ROUTE_STALL_VARIABLE);
    char *end = NULL;
    long seconds = text ? strtol(text, &end, 10) : USUAL;
    *out = (unsigned)seconds;
    return !text || (!*end && seconds >= 1 && seconds <= MOST) ||
           diag_input(d, ROUTE_STALL_VARIABLE " is a number from 1 to %d, not `%s`", MOST, text);
}

const char *route_ca_file(const struct sources *s)
{
    return str_or(s->ca_file, str_or(env_value("CURL_CA_BUNDLE"), env_value("SSL_CERT_FILE")));
}

bool route_names_proxy(void)
{
    for (size_t i = 0; i < COUNT(PROXIES); i++)
        if (env_value(PROXIES[i].name))
            return true;
    return env_value("HTTP_PROXY");
}

/* A proxy has no path, so all that stands before its last `@` is secret. */
static const char *hide_password(struct arena *a, const char *text, const char *proxy)
{
    const char *user = url_after_scheme(proxy), *at = strrchr(user, '@');
    const char *secret = at ? str_ndup(a, user, (size_t)(at + 1 - user)) : NULL;
    for (const char *found; secret && (found = strstr(text, secret));)
        text = str_fmt(a, "%.*s%s", (int)(found - text), text, found + strlen(secret));
    return text;
}

void route_explain(const char *url, bool exempt, struct diag *d)
{
    struct arena *a = d->arena;
    bool settled = exempt;
    for (size_t i = 0; i < COUNT(PROXIES); i++) {
        const char *proxy = env_value(PROXIES[i].name);
        if (!proxy)
            continue;
        d->message = hide_password(a, d->message, proxy);
        if (!settled && str_starts(url, PROXIES[i].scheme)) {
            diag_note(d, "the proxy is %s, from $%s", hide_password(a, proxy, proxy),
                      PROXIES[i].name);
            settled = true;
        }
    }
    if (!settled && str_starts(url, "http://") && env_value("HTTP_PROXY"))
        diag_hint(d, "$HTTP_PROXY is not read: set http_proxy, in lower case");
}
