/* Installs from developers' working trees. Such an install keeps its hash while the tree changes,
 * and is made again in its prefix, so that what depends on it gets the change. */
#ifndef HPCPKG_INSTALL_WORKING_H
#define HPCPKG_INSTALL_WORKING_H

#include "install/install.h"

struct working_tree {
    const char *name, *dir;
};
typedef VEC(struct working_tree) working_trees;

/* Reads lines of NAME=DIR. */
bool working_trees_read(struct arena *a, const char *text, working_trees *out, struct diag *d);
/* Puts the trees in the place of their packages' sources. The graph has to have been resolved so
 * that those packages would be built. */
bool working_trees_graft(struct installer *in, working_trees trees, struct graph *graph,
                         struct diag *d);
/* As install_graph. A dependent is built again if its build read a file that has now changed, other
 * than a shared library. *built comes with what was planned, and gets what was built. */
bool working_trees_install(struct installer *in, const struct graph *graph, nodes *built,
                           struct diag *d);

#endif
