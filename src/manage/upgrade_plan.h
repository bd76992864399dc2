/* Which installs an upgrade replaces, and by what. */
#ifndef HPCPKG_MANAGE_UPGRADE_PLAN_H
#define HPCPKG_MANAGE_UPGRADE_PLAN_H

#include "graph/succession.h"
#include "manage/scope.h"
#include "request/request.h"
#include "spec/spec.h"

struct upgrade_plan {
    successions successions;
    successions known;  /* of dependencies, by an earlier upgrade here or in an upstream */
    struct graph graph; /* whose roots are the successors */
    strs remarks;       /* on what stays as it is, though the user may expect otherwise */
};

/* One upgrade, which is planned for one scope after another. */
struct upgrade_order {
    spec_list specs;
    struct map met;     /* the texts of the specs that have fitted an install so far */
    struct map earlier; /* from an install to the successor that an earlier scope gave it */
    bool is_last;       /* so a spec that has fitted nothing is an error */
};

/* A spec's version says where a package may go, and all else in it says which installs move. The
 * plan is whole or it fails, and nothing is written. */
bool upgrade_plan(struct arena *a, const struct world *world, const struct scope *scope,
                  struct upgrade_order *order, struct upgrade_plan *out, struct diag *d);

#endif
