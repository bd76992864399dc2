/* Installs an upgrade's successors, from the old binaries where relink/check.h allows it. */
#ifndef HPCPKG_INSTALL_RELINK_H
#define HPCPKG_INSTALL_RELINK_H

#include "graph/succession.h"
#include "install/install.h"

/* The successors come as builds from source. Each is replaced by the node that has been installed,
 * and one that was built gets its `why_rebuilt`. It moves no name, and `meanwhile` is an
 * install_order's. */
bool relink_successors(struct installer *in, enum lifecycle meanwhile, successions list,
                       struct diag *d);

#endif
