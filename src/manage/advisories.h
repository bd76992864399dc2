/* The report on advisories: a row for each, and for each version in force that it is about. */
#ifndef HPCPKG_MANAGE_ADVISORIES_H
#define HPCPKG_MANAGE_ADVISORIES_H

#include "advisory/database.h"
#include "manage/scope.h"

enum advisory_state { ADVISORY_OPEN, ADVISORY_ACCEPTED, ADVISORY_FIXED };

/* Builds of one version have a row for each state that they are in, and for each fix. */
struct advisory_row {
    const struct advisory *advisory;
    const struct node *node; /* the first of the builds */
    enum advisory_state state;
    const struct acceptance *acceptance; /* it may have lapsed */
    const char *fix;                     /* in words */
    strs hashes;
    strs needed_by; /* the packages that somebody has asked for, and that are or need the builds */
    strs wanted_by; /* those owners */
};

struct advisory_report {
    VEC(struct advisory_row) rows; /* by state, then the worst first */
    strs no_data;                  /* packages that no recipe and no import has an advisory of */
    recipe_list recipes;           /* one for each package */
};

/* It covers the judges' installs and what those need. It fails as outdated_among does. */
bool advisories_report(struct arena *a, judges all, const struct profile *only,
                       struct advisory_report *out, struct diag *d);
const char *advisory_state_name(enum advisory_state state);

#endif
