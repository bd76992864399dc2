/* How two graphs differ, and what therefore has to be built. */
#ifndef HPCPKG_GRAPH_DIFF_H
#define HPCPKG_GRAPH_DIFF_H

#include "graph/node.h"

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
    strs changes;                      /* such as "version 1.0 -> 2.0" */
    strs causes;                       /* the dependencies that differ */
};
typedef VEC(struct difference) differences;

/* Each after those of its dependencies, and removals last. */
differences graph_diff(struct arena *a, const struct graph *before, const struct graph *after);
const char *difference_text(struct arena *a, const struct difference *difference);

#endif
