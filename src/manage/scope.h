/* Which configuration speaks for which installs. A stack with a name or with settings of its own is
 * judged and upgraded by itself, and all else by the root's configuration. */
#ifndef HPCPKG_MANAGE_SCOPE_H
#define HPCPKG_MANAGE_SCOPE_H

#include "profile/profiles.h"
#include "store/store.h"

struct scope {
    const struct profile *stack; /* NULL for the rest */
    profile_list owners;         /* as they were read; the first answers for what none reaches */
    struct map hashes;           /* a stack's installs; for the rest, those that are not its */
};
typedef VEC(struct scope) scopes;

/* The rest comes last. With `only`, there is just that stack's. An install that several owners have
 * in force is in the scope of each. */
scopes scopes_of(struct store *store, const struct profiles *p, const struct profile *only);
bool scope_has(const struct scope *scope, const char *hash);

#endif
