/* Runs downloads and builds on this host, in one poll loop, each as soon as it can start. */
#ifndef HPCPKG_INSTALL_SCHEDULE_H
#define HPCPKG_INSTALL_SCHEDULE_H

#include "install/tasks.h"

/* Brings the tasks to their goal, publishes what it installs, and closes them. */
bool schedule_run(struct tasks *ts, struct diag *d);

#endif
