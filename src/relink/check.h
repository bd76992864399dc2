/* Decides whether an install's binaries are as good on new dependencies as a new build would be.
 * The rule is simple and too careful; docs/reference/upgrades.md gives it, and what it assumes. */
#ifndef HPCPKG_RELINK_CHECK_H
#define HPCPKG_RELINK_CHECK_H

#include "graph/succession.h"

/* Start one with only its `arena`. It looks at each dependency once. */
struct relink_check {
    struct arena *arena;
    struct map effects;
};

/* Each returns why the successor has to be built, or NULL. This one reads no file. */
const char *relink_check_descriptions(struct relink_check *check, const struct node *install,
                                      const struct node *successor);
/* For descriptions that have passed. Each successor among the changes has to be installed, unless
 * it is a copy. */
const char *relink_check_files(struct relink_check *check, const struct node *install,
                               const struct node *successor);

/* What the install needs at run time and the successor has another of. */
successions relink_changes(struct arena *a, const struct node *install,
                           const struct node *successor);
/* Whether the successor has, or will have, the very files of the install that it replaces. */
bool relink_is_copy(const struct succession *change);

#endif
