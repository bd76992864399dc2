/* The work on one package, as a worker process does it. */
#ifndef HPCPKG_INSTALL_JOB_H
#define HPCPKG_INSTALL_JOB_H

#include "install/install.h"

/* An install that is being made again in its prefix waits beside it, under a name that ends so. */
#define ASIDE_ENDING ".aside"

struct job {
    const struct installer *installer;
    const struct node *node;
    const struct binary *binary; /* if it is restored and not built */
    bool requested;
    const char *make_flags;
    bool is_trial;    /* it records nothing */
    const char *copy; /* in a trial: the folder that stands in for an installed prefix */
};

/* These are worker bodies, whose context is a job. */
void job_fetch(void *context, struct observer observer);
void job_build(void *context, struct observer observer);
/* Removes what a killed build left, unless someone else has taken the package over. */
void job_clean_up(const struct job *job);

#endif
