/* How two nodes or two graphs differ, and what therefore has to be built. */
#ifndef HPCPKG_GRAPH_DIFF_H
#define HPCPKG_GRAPH_DIFF_H

#include "graph/node.h"

enum aspect {
    ASPECT_VERSION,
    ASPECT_SOURCE,
    ASPECT_VARIANT,
    ASPECT_RECIPE,
    ASPECT_FLAG,
    ASPECT_ORIGIN, /* the host's copy, or a build */
    ASPECT_COMPILER,
    ASPECT_TARGET,
    ASPECT_OS,
    ASPECT_DEPENDENCY,
};

struct change {
    enum aspect aspect;
    const char *name;           /* of the variant, the flag or the dependency */
    const char *before, *after; /* NULL for none */
};
typedef VEC(struct change) changes;

/* From `x` to `y`. What follows from another change is left out, as the source of a new version is.
 */
changes node_changes(struct arena *a, const struct node *x, const struct node *y);
/* Such as "version 1.0 -> 2.0". */
const char *change_text(struct arena *a, const struct change *change);
/* What tells builds of one package apart, such as "the version" and "^zlib". */
strs nodes_differ_in(struct arena *a, nodes list);

enum difference_kind {
    DIFFERENCE_ADDED,
    DIFFERENCE_REMOVED,
    DIFFERENCE_CHANGED,
    DIFFERENCE_REBUILT /* only because a dependency differs */
};

struct difference {
    enum difference_kind kind;
    const struct node *before, *after; /* one is NULL for a node that is added or removed */
    bool one_of_several;               /* of its name, in that graph */
    strs changes;                      /* of its own, as change_text has them */
    strs causes;                       /* the dependencies that differ */
};
typedef VEC(struct difference) differences;

/* Each after those of its dependencies, and removals last. */
differences graph_diff(struct arena *a, const struct graph *before, const struct graph *after);
const char *difference_text(struct arena *a, const struct difference *difference);

#endif
