/* The advisories that a site has chosen to live with for a while. */
#ifndef HPCPKG_CONFIG_ACCEPT_H
#define HPCPKG_CONFIG_ACCEPT_H

#include "util/reader.h"

struct acceptance {
    const char *id, *reason;
    const char *until; /* the last day, as YYYY-MM-DD */
    struct loc loc;
};
typedef VEC(struct acceptance) acceptances;

acceptances acceptances_read(struct reader *r, const struct yaml *list);
/* The one for an advisory that lasts longest, or NULL. It may have lapsed. */
const struct acceptance *acceptances_find(acceptances list, const char *id);
/* By today's local date. False for NULL. */
bool acceptance_holds(const struct acceptance *acceptance);
/* "accepted until 2027-06-30: ...", or that it was. */
const char *acceptance_text(struct arena *a, const struct acceptance *acceptance);

#endif
