/* Runs downloads and builds on this host, in one poll loop, each as soon as it can start. */
#ifndef HPCPKG_INSTALL_SCHEDULE_H
#define HPCPKG_INSTALL_SCHEDULE_H

#include "install/tasks.h"

/* Brings `list`, whose nodes come after their dependencies, to the goal, and publishes what it
 * installs. The `roots` count as asked for. */
bool schedule_run(struct installer *in, nodes list, nodes roots, enum task_goal goal,
                  struct diag *d);

#endif
