#include "fetch/download.h"

bool download_once(const struct sources *s, const char *url, const char *path, struct buf *text,
                   struct transfer *out, struct diag *d)
{
    /* Some redirects work only with their cookie. */
    struct http http = {.sources = s, .keeps_cookies = true};
    struct login login = login_for_url(d->arena, url);
    struct http_reply reply;
    bool ok = http_send(&http, &(struct http_request){.url = url, .basic = &login, .save_as = path},
                        &reply, out, d);
    http_close(&http);
    if (!ok)
        http_explain_login(&reply, url, &login, d);
    else if (!path)
        *text = reply.body;
    return ok;
}
