/* Carries out a plan, from an unpacked source to a proven prefix. */
#ifndef HPCPKG_BUILD_EXECUTE_H
#define HPCPKG_BUILD_EXECUTE_H

#include "build/plan.h"

struct execution {
    const struct plan *plan;
    const char *root;
    const char *make_flags; /* joins make to the shared job pool */
    unsigned jobs;
    void (*phase)(void *context, const char *name); /* called as each begins */
    void *context;
    bool resumes; /* an earlier attempt has left the stage */
    size_t first_action;
    bool contained; /* it runs in the sandbox */
};

/* The action at which an earlier attempt's stage can be taken up. False if it cannot be. */
bool execute_resume_point(struct arena *a, const struct plan *plan, size_t *action);
/* The prefix and the log have to exist. On failure the error names the phase, the command, the
 * first real errors and the log. */
bool execute_plan(struct arena *a, const struct execution *e, struct diag *d);

#endif
