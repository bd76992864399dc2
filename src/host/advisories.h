/* Which of a recipe's advisories concern a node. The advisories are those of today's recipe, but a
 * fix counts only if the node is known to have been built with it. */
#ifndef HPCPKG_HOST_ADVISORIES_H
#define HPCPKG_HOST_ADVISORIES_H

#include "graph/node.h"

/* An advisory whose condition holds for the node. */
struct finding {
    const struct advisory *advisory;
    bool fixed;        /* by a patch that the node was built with, or will be */
    const char *patch; /* which that is; else the one that a new build would get, or NULL */
};
typedef VEC(struct finding) findings;

/* The node has to be placed: see host/place.h. No file is read unless an advisory holds. */
findings advisories_of(struct arena *a, const struct node *node);
/* Likewise for an install that is placed by another's recipes than its own, and whose own patches
 * count all the same. */
findings advisories_from_elsewhere(struct arena *a, const struct node *node);
/* Those that are not fixed. */
findings advisories_affecting(struct arena *a, const struct node *node);
/* The ids of those that affect `old` and not `successor`. */
strs advisories_settled(struct arena *a, const struct node *old, const struct node *successor);

struct applied {
    const struct patch *patch;
    const char *digest; /* NULL if the file cannot be read */
};
typedef VEC(struct applied) applied_patches;

/* The patches that a placed node was built with, or will be, as far as that can be known. */
applied_patches patches_of(struct arena *a, const struct node *node);

#endif
