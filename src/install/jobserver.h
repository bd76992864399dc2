/* A GNU make jobserver, so that all the builds together run at most N jobs. */
#ifndef HPCPKG_INSTALL_JOBSERVER_H
#define HPCPKG_INSTALL_JOBSERVER_H

#include "util/diag.h"

/* The first build runs on the slot that every make has; each further one takes a token. */
struct jobserver {
    struct arena *arena;
    unsigned jobs;
    bool busy;      /* the first slot is */
    bool joined;    /* the pool is an outer make's */
    VEC(char) held; /* make wants back the very tokens that were taken */
    int ends[2];
    int poll_fd; /* readable while a token is free */
    const char *make_flags;
};

/* With `may_join`, the pool of a make that runs us is used if it can be, whatever `jobs` is. */
bool jobserver_open(struct arena *a, unsigned jobs, bool may_join, struct jobserver *out,
                    struct diag *d);
void jobserver_close(struct jobserver *pool);
/* Never waits. */
bool jobserver_take(struct jobserver *pool);
void jobserver_give(struct jobserver *pool);

#endif
