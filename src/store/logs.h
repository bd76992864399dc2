/* The logs of builds that have failed or still run, and so have no record to be found by. */
#ifndef HPCPKG_STORE_LOGS_H
#define HPCPKG_STORE_LOGS_H

#include "recipe/repos.h"

/* The path of the latest that fits the term's name, versions and hash, or NULL. */
const char *logs_latest(struct arena *a, const char *root, struct repos *repos,
                        const struct term *term);

#endif
