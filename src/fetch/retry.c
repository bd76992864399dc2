#include "fetch/retry.h"

#include "util/proc.h"

#include <poll.h>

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

/* A server that says when to come back gets more tries than one that merely fails. */
enum { USUAL_TRIES = 2, INVITED_TRIES = 5, PATIENCE_SECONDS = 120 };
#define SHORTEST_PAUSE 0.5

static void plan_next_try(struct attempt *t)
{
    double now = proc_clock(), asked = t->transfer.retry_after;
    if (t->tries == 1)
        t->first = now;
    if (!t->transfer.shaky || t->tries >= (asked > 0 ? INVITED_TRIES : USUAL_TRIES))
        return;
    if (asked > 0 && now + asked > t->first + PATIENCE_SECONDS)
        diag_note(&t->diag, "the server asks to come back in %.0f s", asked);
    else
        t->due = now + (asked > SHORTEST_PAUSE ? asked : SHORTEST_PAUSE);
}

/* `t` changes only if it fails. */
static bool try_once(struct arena *a, struct attempt *t, attempt_body *body, void *context)
{
    struct attempt next = {.location = t->location,
                           .transfer = {.final_url = t->location},
                           .diag = {.arena = a},
                           .tries = t->tries + 1,
                           .first = t->first};
    if (body(context, &next))
        return true;
    const char *reached = url_for_display(a, next.transfer.final_url);
    if (!str_eq(reached, url_for_display(a, next.location)))
        diag_note(&next.diag, "redirected to %s", reached);
    plan_next_try(&next);
    *t = next;
    return false;
}

/* Sleeps until the earliest try is due. NULL if there is none. */
static struct attempt *wait_for_next(attempts list)
{
    struct attempt *next = NULL;
    EACH (t, list)
        if (t->due > 0 && (!next || t->due < next->due))
            next = t;
    for (double left; next && (left = next->due - proc_clock()) > 0;)
        poll(NULL, 0, (int)(left * 1000) + 1);
    return next;
}

/* Every place has its first try before any has a second, so one that stalls is waited for once. */
bool attempts_run(struct arena *a, strs locations, attempt_body *body, void *context,
                  attempts *failed)
{
    EACH (location, locations) {
        struct attempt attempt = {.location = *location};
        if (try_once(a, &attempt, body, context))
            return true;
        PUSH(a, *failed, attempt);
    }
    for (struct attempt *t; (t = wait_for_next(*failed));)
        if (try_once(a, t, body, context))
            return true;
    return false;
}
