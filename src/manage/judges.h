/* Whose recipes have a say on which installs. */
#ifndef HPCPKG_MANAGE_JUDGES_H
#define HPCPKG_MANAGE_JUDGES_H

#include "host/advisories.h"
#include "manage/scope.h"
#include "request/request.h"

/* An advisory is true of a package, whichever stack's recipes tell of it. So beside the judge of
 * each scope, any other set of recipes in the root has a say on advisories alone. */
struct judge {
    struct world world;
    const struct scope *scope; /* NULL for one of those others */
    nodes installs;
};
typedef VEC(struct judge) judges; /* those with a scope come first */

/* For a node that is placed in the judge's world. */
findings judge_findings(struct arena *a, const struct judge *judge, const struct node *node);
/* The acceptance that lapses first among the scopes of these installs; NULL unless each has one. */
const struct acceptance *judges_acceptance(judges all, nodes installs, const char *id);
/* All that it needs at run time, with the host's programs as they are now. */
nodes judge_needs(struct arena *a, const struct judge *judge, const struct node *install);

#endif
