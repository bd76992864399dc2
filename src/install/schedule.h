/* Runs downloads and builds together, in one poll loop, each as soon as it can start. */
#ifndef HPCPKG_INSTALL_SCHEDULE_H
#define HPCPKG_INSTALL_SCHEDULE_H

#include "install/install.h"

/* Fetches the sources of `list`, whose nodes come after their dependencies. With `roots`, it also
 * builds and publishes them, and those among `roots` count as asked for. */
bool schedule_run(struct installer *in, nodes list, const nodes *roots, struct diag *d);

#endif
