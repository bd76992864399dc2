/* Which installs an upgrade replaces, and by what. */
#ifndef HPCPKG_UPGRADE_PLAN_H
#define HPCPKG_UPGRADE_PLAN_H

#include "graph/succession.h"
#include "request/request.h"
#include "spec/spec.h"

struct upgrade_plan {
    successions successions;
    struct graph graph; /* whose roots are the successors */
    strs remarks;       /* on what stays as it is, though the user may expect otherwise */
};

/* A spec's version says where a package may go, and all else in it says which installs move. The
 * plan is whole or it fails, and nothing is written. */
bool upgrade_plan(struct arena *a, const struct world *world, spec_list specs,
                  struct upgrade_plan *out, struct diag *d);

#endif
