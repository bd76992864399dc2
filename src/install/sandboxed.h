/* Carries out a plan in the sandbox. That cannot be left again, so it takes a worker of its own. */
#ifndef HPCPKG_INSTALL_SANDBOXED_H
#define HPCPKG_INSTALL_SANDBOXED_H

#include "install/install.h"

struct sandboxed_work {
    const struct installer *installer;
    struct plan *plan;
    const char *make_flags;
    bool unpacks; /* false if there is no source, or the stage has it */
    bool resumes;
    size_t first_action;
    const char *copy; /* the folder that is to be found at the prefix, or NULL */
};

/* The plan's stage, log and prefix have to exist. The plan gets a node that has the checks that
 * are owed. */
bool sandboxed_run(struct sandboxed_work work, struct observer observer, struct diag *d);

#endif
