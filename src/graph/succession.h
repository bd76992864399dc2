/* An install, and the one that an upgrade puts in its place. */
#ifndef HPCPKG_GRAPH_SUCCESSION_H
#define HPCPKG_GRAPH_SUCCESSION_H

#include "graph/node.h"

struct succession {
    const struct node *replaced, *successor;
    const char *why_rebuilt; /* if it was to be relinked, and could not be */
};
/* Each comes after those of its dependencies. */
typedef VEC(struct succession) successions;

#endif
