/* The work on one package, as a worker process does it. */
#ifndef HPCPKG_INSTALL_JOB_H
#define HPCPKG_INSTALL_JOB_H

#include "install/install.h"

enum job_kind {
    JOB_BUILD,
    JOB_RESTORE,
    JOB_RELINK,
    JOB_REBUILD,    /* a build in the place of the install that is there */
    JOB_STOP_EARLY, /* a build up to its options' `until`, which records nothing */
    JOB_COMPARE,    /* a build into `copy`, which records nothing either */
};

struct job {
    enum job_kind kind;
    const struct installer *installer;
    const struct node *node;
    const struct binary *binary; /* to be restored */
    struct plan_options options;
    const char *make_flags;
    const char *copy; /* the folder that stands in for an installed prefix */
    bool is_refused;  /* if it fails: the copy would not work, and a build is to take its place */
};

/* The job by which the node comes to be installed. `binary` may be NULL. */
struct job job_for(const struct installer *in, const struct node *node, const struct binary *binary,
                   bool requested);

/* These are worker bodies, whose context is a job. */
void job_fetch(void *context, struct observer observer);
void job_build(void *context, struct observer observer);
/* Removes what a killed build left, unless someone else has taken the package over. */
void job_clean_up(const struct job *job);

#endif
