/* Changes whether installs are kept for their own sake. */
#ifndef HPCPKG_MANAGE_MARK_H
#define HPCPKG_MANAGE_MARK_H

#include "modules/publish.h"

/* As a direct request does. */
bool mark_asked(struct publisher *pub, nodes installs, struct diag *d);
/* Takes back the direct request, and warns of each stack or view that still wants one. */
bool mark_dependency(struct publisher *pub, nodes installs, struct diag *d);

#endif
