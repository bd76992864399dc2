/* Installs successors, and only when all of them have passed puts them in force. A failure or a
 * kill leaves the old installs in force, and doing it again finishes the work. */
#ifndef HPCPKG_MANAGE_UPGRADE_H
#define HPCPKG_MANAGE_UPGRADE_H

#include "install/install.h"
#include "manage/upgrade_plan.h"

/* The upgrade of one scope, and an installer with that scope's configuration. */
struct upgrade_part {
    const struct scope *scope;
    struct upgrade_plan plan;
    struct installer installer;
};
typedef VEC(struct upgrade_part) upgrade_parts;

/* Once all plans are made. If an owner has moved since its scope was read, its plan may lack what
 * has come in the meantime, and even be empty. */
bool upgrade_plans_hold(struct store *store, scopes all, struct diag *d);
/* All owners move in one step, unless one has moved since the scopes were read. With `relink`, each
 * of a plan's successors becomes the node that was really installed. */
bool upgrade_carry_out(struct installer *in, upgrade_parts parts, bool relink, struct diag *d);

#endif
