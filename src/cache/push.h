/* Puts installs in a binary cache. */
#ifndef HPCPKG_CACHE_PUSH_H
#define HPCPKG_CACHE_PUSH_H

#include "graph/node.h"
#include "util/ed25519.h"

struct pusher {
    const char *dir, *secret_path;
    struct public_key key;
};

bool push_open(const char *dir, const char *secret_path, struct pusher *out, struct diag *d);
/* Its dependencies have to be pushed first. *bytes is 0 if the cache had it already. Any number of
 * processes may push to one folder at once. */
bool push_install(const struct pusher *p, const struct node *node, double *bytes, struct diag *d);

#endif
