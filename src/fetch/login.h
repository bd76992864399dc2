/* Where logins come from: an address, the environment, and the user's .netrc. */
#ifndef HPCPKG_FETCH_LOGIN_H
#define HPCPKG_FETCH_LOGIN_H

#include "util/text.h"

struct login {
    const char *user, *password; /* NULL if there is none */
    const char *origin;          /* where it was found, fit to be shown */
    const char *lack;            /* or why there is none */
};

/* The one in the URL itself, else that of .netrc, unless it would cross a network in the clear. */
struct login login_for_url(struct arena *a, const char *url);
/* The one in two variables, else that of .netrc for the host of `url`. */
struct login login_from_variables(struct arena *a, const char *user_variable,
                                  const char *password_variable, const char *url);

#endif
