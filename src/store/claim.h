/* Locks for file systems whose own are missing or cover only one node. docs/contributing/formats.md
 * gives the protocol, which is a stored format. */
#ifndef HPCPKG_STORE_CLAIM_H
#define HPCPKG_STORE_CLAIM_H

#include "util/diag.h"
#include "util/map.h"

#include <sys/types.h>

struct claim {
    const char *dir; /* of the claims on one lock */
    bool shared, inherited;
    unsigned lease;

    const char *path; /* while it is held */
    int fd;
    pid_t keeper;
    struct map seen; /* other nodes' claims, and when each last showed life */
};

/* Never waits. Sets *holder to NULL if the lock is now ours, else to who is in the way. */
bool claim_try(struct claim *claim, const char **holder, struct diag *d);
void claim_drop(struct claim *claim);

#endif
