/* Runs downloads and builds together, in one poll loop, each as soon as it can start. */
#ifndef HPCPKG_INSTALL_SCHEDULE_H
#define HPCPKG_INSTALL_SCHEDULE_H

#include "install/install.h"

/* Fetches the sources of `list`, whose nodes come after their dependencies. With a graph, it also
 * installs and publishes them, and the graph's roots count as asked for. */
bool schedule_run(struct installer *in, nodes list, const struct graph *graph, struct diag *d);

#endif
