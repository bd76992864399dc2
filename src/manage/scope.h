/* Which configuration speaks for which installs. A stack with a name or with settings of its own is
 * judged and upgraded by itself, and all else by the root's configuration. */
#ifndef HPCPKG_MANAGE_SCOPE_H
#define HPCPKG_MANAGE_SCOPE_H

#include "host/advisories.h"
#include "profile/profiles.h"
#include "request/request.h"
#include "store/store.h"

struct scope {
    const struct profile *stack; /* NULL for the rest */
    profile_list owners;         /* as they were read; the first answers for what none reaches */
    struct map hashes;           /* a stack's installs; for the rest, those that are not its */
};
typedef VEC(struct scope) scopes;

/* The rest comes last. With `only`, there is just that stack's. An install that several owners have
 * in force is in the scope of each. Unless `about` is empty, the scopes are right only about those
 * installs. */
scopes scopes_of(struct store *store, const struct profiles *p, const struct profile *only,
                 nodes about);
/* Whether it is of a stack's partial install, which has no owners and so nothing to upgrade. */
bool scope_is_partial(const struct scope *scope);
bool scope_has(const struct scope *scope, const char *hash);

/* A judge is a set of recipes, with the installs that it has a say on. Each scope has one. An
 * advisory is true of a package whichever stack's recipes tell of it, so any other set of recipes
 * in the root or its upstreams has a say too, on advisories alone. */
struct judge {
    struct world world;
    const struct scope *scope; /* NULL for one of those others */
    nodes installs;
};
typedef VEC(struct judge) judges; /* those with a scope come first */

/* The advisories that the judge finds for a node, which is placed in the judge's world. */
findings judge_findings(struct arena *a, const struct judge *judge, const struct node *node);
/* The acceptance that lapses first among the scopes of these installs; NULL unless each has one. */
const struct acceptance *judges_acceptance(judges all, nodes installs, const char *id);
/* All that the install needs at run time, with the host's programs as they are now. */
nodes judge_needs(struct arena *a, const struct judge *judge, const struct node *install);

#endif
