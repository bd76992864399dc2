/* Turns a resolved graph into installs. */
#ifndef HPCPKG_INSTALL_INSTALL_H
#define HPCPKG_INSTALL_INSTALL_H

#include "build/plan.h"
#include "build/sandbox.h"
#include "cache/caches.h"
#include "install/events.h"
#include "profile/profiles.h"
#include "store/lock.h"

/* Installs whose modules are yet to be written; publish.c says when they are. */
struct unpublished {
    nodes installs;
    size_t last_size; /* how many installs the last update had to look at */
    double last_time;
};

struct installer {
    struct arena *arena;
    struct store *store;
    const struct sources *sources;
    struct host *host;
    const struct caches *caches;
    const struct config *config;
    struct observer observer;
    unsigned jobs;
    bool keep_going, tests, resume;
    bool cache_only;
    bool keep_stage;
    struct map again;    /* the hashes that are built even if they are installed */
    const char *until;   /* the phase after which the roots stop, and are not installed */
    bool as_dependency;  /* the roots are not the packages named, whose suites --test runs */
    enum tenure hold;    /* the claim of what is installed, until a generation takes it up */
    const char *command; /* as the history has it */
    bool is_in_store;    /* see install_stay_in_store */
    /* With Slurm: the command that a job runs, before its own options. Else it is empty. */
    strs job_command;
    bool contained;         /* builds run in the sandbox */
    struct sandbox sandbox; /* probed before the first build */
    bool may_join_make;     /* no number of jobs was given */
    struct unpublished unpublished;
    int interrupted_by; /* result: the signal that stopped the work, or 0 */
};

typedef VEC(struct plan) install_plans;

/* The nodes in any of the states that an install of the graph uses, each after its dependencies.
 * What is installed or cached needs only what it runs with, and not what it was built with. */
nodes install_in_use(struct arena *a, const struct graph *graph, unsigned states);
#define STATE(name) (1U << NODE_##name)
#define STATES_MISSING (STATE(TO_BUILD) | STATE(CACHED))
/* What has to be in the store before the node can be installed. */
nodes install_needs(struct arena *a, const struct node *node);
/* A graph whose roots are what these need in order to be installed. */
struct graph install_graph_of_needs(struct arena *a, nodes roots);

struct plan_options install_plan_options(const struct installer *in, bool is_root);

/* Plans each build, in order, and checks all that can be known before one starts. It changes
 * nothing, and `out` may be NULL. Until a dependency is built, a plan guesses that it has
 * `include`, `lib` and `bin`. */
bool install_preflight(struct installer *in, const struct graph *graph, install_plans *out,
                       struct diag *d);
/* Each failure goes to the observer as it happens; `d` then only sums them up. */
bool install_graph(struct installer *in, const struct graph *graph, struct diag *d);
bool install_fetch(struct installer *in, nodes list, struct diag *d);

/* Locks the store, and opens it for writing. Installs share it; whatever removes things has it
 * alone, so that nothing goes from under a build. */
bool install_enter_store(struct installer *in, enum lock_mode mode, struct lock *lock,
                         struct diag *d);
/* Likewise for work of several steps, none of which then takes the lock again. */
bool install_stay_in_store(struct installer *in, enum lock_mode mode, struct lock *lock,
                           struct diag *d);
void install_leave_store(struct installer *in, struct lock *lock);
/* Opens it for writing, and migrates it if need be, with no lock. */
bool install_prepare_store(struct installer *in, struct diag *d);

#endif
