/* Turns a resolved graph into installs. */
#ifndef HPCPKG_INSTALL_INSTALL_H
#define HPCPKG_INSTALL_INSTALL_H

#include "build/plan.h"
#include "build/sandbox.h"
#include "cache/caches.h"
#include "modules/publish.h"
#include "profile/profiles.h"

/* What the command line says of all builds. */
struct install_options {
    unsigned jobs;
    bool may_join_make; /* no number of jobs was given */
    bool keep_going, tests, resume, cache_only, keep_stage;
    bool builds_instead; /* the caller builds what cannot be restored; see struct refusals */
    bool sandboxed;      /* builds run in the sandbox */
    const struct task_runner *batch; /* what runs the builds, unless this host does */
    strs job_command;                /* what each of its jobs runs, before its own options */
};

struct refusal {
    const struct node *node;
    const char *why;
};

/* Restores and relinks that would not work here. A build needs another graph, with tools and
 * sources, so the install fails, and its caller may plan again without these. */
struct refusals {
    VEC(struct refusal) all;
    bool call_for_builds; /* the last install had some, and nothing else has stopped it */
};

struct installer {
    struct arena *arena;
    struct store *store;
    struct host *host;
    const struct sources *sources;
    const struct caches *caches;
    struct publisher publisher;
    struct observer observer;
    struct install_options options;
    struct refusals *refusals;
    struct map origins; /* the installs that an upgrade relinks, and would else build, by hash */
    struct sandbox sandbox; /* probed before the first build */
    int interrupted_by;     /* the signal that stopped the work, or 0 */
};

struct install_order {
    struct graph graph;       /* once it is installed, with its nodes as the store has them */
    bool as_dependency;       /* the roots are not the packages named, whose suites --test runs */
    enum lifecycle meanwhile; /* of what is installed, until a generation takes it up */
    nodes built;              /* result: those that were not restored, nor found to be up to date */
};

typedef VEC(struct plan) install_plans;

/* The nodes in any of the states that an install of the graph uses, each after its dependencies.
 * What is installed or cached needs only what it runs with, and not what it was built with. */
nodes install_in_use(struct arena *a, const struct graph *graph, unsigned states);
#define STATE(name) (1U << NODE_##name)
#define STATES_MISSING (STATE(TO_BUILD) | STATE(CACHED))
static inline bool install_is_missing(const struct node *node)
{
    return node->install.state == NODE_TO_BUILD || node->install.state == NODE_CACHED;
}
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
bool install_graph(struct installer *in, struct install_order *order, struct diag *d);
bool install_fetch(struct installer *in, nodes list, struct diag *d);
/* The graph, in which whatever was missing and is now in the store counts as installed. */
struct graph install_as_stored(struct store *store, const struct graph *graph);

#endif
