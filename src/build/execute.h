/* Carries out a plan, from an unpacked source to a full prefix. */
#ifndef HPCPKG_BUILD_EXECUTE_H
#define HPCPKG_BUILD_EXECUTE_H

#include "build/wrappers.h"

#define PREFIX_HINT                                                                                \
    "the build ignores its prefix: find the option or variable that says where it installs, and set it under `args`, as in \"INSTALL_TOP=${prefix}\""

struct execution {
    const struct plan *plan;
    const char *root;
    const char *make_flags; /* joins make to the shared job pool */
    unsigned jobs;
    void (*phase)(void *context, const char *name); /* called as each begins */
    void *context;
    bool resumes; /* an earlier attempt has left the stage */
    size_t first_action;
    bool sandboxed; /* it runs in the sandbox */
};

struct run {
    struct arena *arena;
    const struct execution *e;
    const struct plan *plan;
    struct wrappers wrappers;
    int log_fd;
    const char *phase;
    double cpu_before, clock_before; /* when the phase began */
    struct diag *diag;
};

/* The action at which an earlier attempt's stage can be taken up. False if it cannot be. */
bool execute_resume_point(struct arena *a, const struct plan *plan, size_t *action);
/* The prefix and the log have to exist. */
bool run_open(struct arena *a, const struct execution *e, struct run *out, struct diag *d);
/* On failure the error names the command and the first real errors. */
bool run_plan(struct run *r);
void run_enter(struct run *r, const char *phase);
/* Returns `ok`. If that is false, the error gains the phase and the log. */
bool run_close(struct run *r, bool ok);

#endif
