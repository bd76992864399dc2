/* The two nodes of a test that needs them: how they are reached, and what their adapters send. */
#ifndef HPCPKG_TESTING_TWO_NODES_H
#define HPCPKG_TESTING_TWO_NODES_H

#include "build/plan.h"
#include "config/config.h"

struct two_nodes {
    strs hosts;           /* two */
    bool slurm;           /* they are reached by srun, and not by ssh */
    const char *launcher; /* the path of that program */
    const char *sysfs;    /* on each of them */
};

/* From "A,B". */
bool two_nodes_of_hosts(struct arena *a, const char *list, struct two_nodes *out, struct diag *d);
/* The first two nodes of the Slurm job that we are in. Outside one, this process becomes salloc,
 * which runs hpcpkg again with `words`. */
bool two_nodes_from_slurm(struct arena *a, const struct slurm_settings *settings, strs words,
                          struct two_nodes *out, struct diag *d);

/* Gives a test $HPCPKG_HOSTS and $HPCPKG_ON. What that starts ends when the plan's stage, which
 * both nodes must see, is removed, or else after `timeout` seconds. */
bool two_nodes_prepare(const struct two_nodes *two, struct plan *plan, unsigned timeout,
                       struct diag *d);

/* The packets that each node's RDMA adapters have sent so far. */
struct traffic {
    uint64_t packets[2];
    unsigned wanted; /* how many more a test has to send from each */
};

/* Fails if a node cannot be reached, does not see the plan's stage, or, where packets are wanted,
 * has no adapter. */
bool two_nodes_read_traffic(const struct two_nodes *two, const struct plan *plan, unsigned wanted,
                            struct traffic *out, struct diag *d);
/* Fails unless each node has sent what was wanted since `before`. *fewest is the lesser count. */
bool two_nodes_check_traffic(const struct two_nodes *two, const struct plan *plan,
                             const struct traffic *before, uint64_t *fewest, struct diag *d);

#endif
