/* A source's config.guess and config.sub, which may be older than the machine. */
#ifndef HPCPKG_BUILD_CONFIG_GUESS_H
#define HPCPKG_BUILD_CONFIG_GUESS_H

#include "build/plan.h"

/* Replaces each copy in the source that does not know this machine with the host's, and says so in
 * the log. One that works stays: it may be the package's own, or part of what it installs.
 * It is called as each phase starts, and acts before the one that configures. */
bool config_guess_renew(struct arena *a, const struct plan *plan, const char *phase, int log_fd,
                        struct diag *d);

#endif
