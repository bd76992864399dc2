/* Installs successors, and only when all of them have passed puts them in force. A failure or a
 * kill leaves the old installs in force, and doing it again finishes the work. */
#ifndef HPCPKG_UPGRADE_UPGRADE_H
#define HPCPKG_UPGRADE_UPGRADE_H

#include "install/install.h"
#include "upgrade/plan.h"

/* With `relink`, each of the plan's successors becomes the node that was really installed. */
bool upgrade_carry_out(struct installer *in, struct upgrade_plan *plan, bool relink,
                       struct diag *d);
/* As install_graph, for the stack `in->wanter`. What the graph has in place of the installs that
 * the stack had before is an upgrade of them. */
bool upgrade_stack(struct installer *in, const struct graph *graph, struct diag *d);

#endif
