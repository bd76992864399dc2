#include "cache/registry_login.h"

#include "util/json.h"
#include "util/pattern.h"
#include "util/proc.h"
#include "util/url.h"

enum { UNAUTHORIZED = 401 };

static const char *parameter(struct arena *a, const char *challenge, const char *name)
{
    return pattern_find(a, str_fmt(a, "[ ,]%s=\"([^\"]*)\"", name), challenge);
}

static bool get_token(struct storage *s, struct registry_login *r, struct attempt *t)
{
    enum { USUAL_LIFE = 60 };
    struct arena *a = t->diag.arena;
    struct http_reply reply;
    /* The registry says where the password goes. A remote one cannot send it to this host. */
    if (!str_starts(r->realm, "https://") &&
        !(url_is_loopback(a, r->realm) && url_is_loopback(a, r->url)))
        return diag_fail(&t->diag, "the registry wants a login at %s, which is not HTTPS",
                         url_for_display(a, r->realm));
    const char *scope =
                   str_fmt(a, "repository:%s:%s", r->repository, strs_join(a, r->actions, ",")),
               *url = str_fmt(a, "%s%cservice=%s&scope=%s", r->realm,
                              strchr(r->realm, '?') ? '&' : '?', percent_encode(a, r->service, ""),
                              percent_encode(a, scope, ""));
    double asked = proc_clock();
    if (!storage_send(s, &(struct http_request){.url = url, .basic = &r->login}, &reply, t)) {
        t->transfer.absent = false;
        t->diag.message =
            str_fmt(a, "no token from %s: %s", url_split(a, r->realm).server, t->diag.message);
        http_explain_login(&reply, r->url, &r->login, &t->diag);
        return false;
    }
    json_t *answer = json_loads(buf_text(&reply.body), 0, NULL);
    unsigned life = json_count(answer, "expires_in");
    r->token =
        str_or(json_get(s->arena, answer, "token"), json_get(s->arena, answer, "access_token"));
    /* In good time, since an upload that is refused may have been sent in vain. */
    r->renewal = asked + (life ? life : USUAL_LIFE) / 2.0;
    json_decref(answer);
    return r->token || diag_fail(&t->diag, "%s gave no token", url_split(a, r->realm).server);
}

/* The variables do not say which registry they are for. */
static struct login find_login(const struct storage *s, const char *url)
{
    struct arena *a = s->arena;
    if (!s->has_rival)
        return login_from_variables(a, "HPCPKG_REGISTRY_USER", "HPCPKG_REGISTRY_PASSWORD", url);
    struct login login = login_for_url(a, url);
    if (!login.user)
        login.lack =
            str_fmt(a, "each of several registries takes its own from .netrc, and %s", login.lack);
    return login;
}

/* Takes note of how the registry wants a login. False if another try could not go better. */
static bool read_challenge(struct storage *s, struct registry_login *r,
                           const struct http_reply *reply)
{
    struct arena *a = s->arena, *scratch = reply->body.arena;
    strs challenges = http_headers(reply, "WWW-Authenticate");
    bool is_first = !r->is_asked;
    if (is_first) {
        r->login = find_login(s, r->url);
        r->actions = s->is_writer ? STRS(a, "pull", "push") : STRS(a, "pull");
        r->is_asked = true;
    }
    EACH (challenge, challenges) {
        if (strncasecmp(*challenge, "Bearer ", 7) != 0 || !parameter(scratch, *challenge, "realm"))
            continue;
        const char *scope = parameter(scratch, *challenge, "scope"),
                   *last = scope ? strrchr(scope, ':') : NULL;
        strs actions = str_split(a, last ? last + 1 : "", ",");
        EACH (action, actions)
            strs_add_once(a, &r->actions, *action);
        r->realm = parameter(a, *challenge, "realm");
        r->service = str_or(parameter(a, *challenge, "service"), "");
        r->token = NULL;
        return true;
    }
    return is_first && r->login.user;
}

bool registry_send(struct storage *s, struct registry_login *r, struct http_request request,
                   struct http_reply *reply, struct attempt *t)
{
    /* The second try is for a token that expired or allowed too little, and the third for both. */
    enum { TRIES = 3 };
    struct arena *a = t->diag.arena;
    if (!str_eq(url_split(a, request.url).origin, url_split(a, r->url).origin))
        return storage_send(s, &request, reply, t) ||
               diag_note(&t->diag, "the registry sent this on to %s, where its login does not go",
                         url_split(a, request.url).origin);
    *reply = (struct http_reply){.body = {.arena = a}};
    for (int i = 1;; i++) {
        if (r->realm && (!r->token || proc_clock() > r->renewal) && !get_token(s, r, t))
            return false;
        request.basic = r->realm ? NULL : &r->login;
        request.secret_headers =
            r->realm ? STRS(a, str_fmt(a, "Authorization: Bearer %s", r->token)) : (strs){0};
        if (storage_send(s, &request, reply, t))
            return true;
        if (reply->status != UNAUTHORIZED || reply->is_elsewhere || i == TRIES ||
            !read_challenge(s, r, reply))
            break;
    }
    if (r->is_asked)
        http_explain_login(reply, r->url, &r->login, &t->diag);
    return false;
}
