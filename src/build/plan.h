/* How one package is to be built, as data. Making a plan changes nothing. */
#ifndef HPCPKG_BUILD_PLAN_H
#define HPCPKG_BUILD_PLAN_H

#include "graph/private.h"
#include "host/host.h"

#define COMPILE_CACHE_PROGRAM "ccache"

struct action {
    const char *phase;
    struct step step;   /* substituted; a command is always STEP_RUN with an argv */
    const char *dir;    /* where a command runs, and where a relative path starts */
    const char *to_dir; /* where a relative `to` starts */
};

struct tool {
    const char *name, *program;
};

struct plan {
    struct host *host;
    const struct node *node;
    const char *stage; /* holds the source, the build folder, and the build's HOME and TMPDIR */
    const char *unpack_dir, *source_dir, *build_dir;
    const char *log;
    strs programs; /* that the build system itself runs, by their bare names */
    strs env, check_env;
    private_texts private_values; /* those in its environments, which nothing may log or print */
    strs test_env;                /* of the test phase, which alone sees the test dependencies */
    VEC(struct tool) tools; /* programs that are on PATH without their folders; see build/tools.h */
    const char *compiler_dir; /* the compiler's folder, if that is kept off PATH */
    VEC(struct action) actions;
    checks checks;
    unsigned shortcuts;
    const char *compile_cache; /* its folder, if it is used */
    bool stops_early;          /* it installs nothing */
};

struct plan_options {
    const char *root;
    const struct store_settings *settings;
    bool tests;        /* the package's own suite runs before it is installed */
    const char *until; /* the last phase to run, if it is not to be installed */
};

bool plan_make(struct arena *a, struct host *host, const struct node *node,
               const struct plan_options *options, struct plan *out, struct diag *d);
/* A plan with no actions, for files that are in the prefix already: only the audit and the checks.
 */
bool plan_make_proof(struct host *host, const struct node *node, const struct plan_options *options,
                     struct plan *out, struct diag *d);
/* How the names of a root's stages end in a folder that the configuration gives for them. */
const char *plan_stage_ending(struct arena *a, const char *root);
const char *plan_stage_path(struct arena *a, const struct node *node,
                            const struct plan_options *options);
/* Of a build that runs or has failed. */
const char *plan_log_path(struct arena *a, const struct node *node, const char *root);

const struct build_system *plan_system(const struct plan *plan);

/* A shell command, or a line of that kind for what hpcpkg does itself. */
const char *action_text(struct arena *a, const struct action *action);
bool action_precedes_build(const struct action *action);
const char *check_text(struct arena *a, const struct check *check);

#endif
