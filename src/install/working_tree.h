/* Installs from developers' working trees. Such an install keeps its hash while the tree changes,
 * and is made again in its prefix, so that what depends on it gets the change. */
#ifndef HPCPKG_INSTALL_WORKING_TREE_H
#define HPCPKG_INSTALL_WORKING_TREE_H

#include "store/store.h"

struct working_tree {
    const char *name, *dir;
};
typedef VEC(struct working_tree) working_trees;

/* Reads lines of NAME=DIR. */
bool working_trees_read(struct arena *a, const char *text, working_trees *out, struct diag *d);
/* Puts the trees in the place of their packages' sources. Those, and all that need them, are then
 * to be built in place. The graph has to have been resolved so that those packages would be built.
 */
bool working_trees_apply(struct store *store, working_trees trees, struct graph *graph,
                         struct diag *d);
bool working_trees_in(const struct graph *graph);

/* The rest is for the job that builds a node in place, once those that it needs are done. */

/* A dependent is built again if any file of those has changed, other than a shared library or a
 * static twin that it did not link. */
bool working_tree_is_up_to_date(struct arena *a, const struct node *node);
/* If such a file has changed, drops the stage, where make would not see that; and the note of the
 * inputs, so that after a failure no attempt trusts objects that were made from today's. */
bool working_tree_forget_stale(struct arena *a, const struct node *node, const char *stage,
                               struct diag *d);
bool working_tree_note_inputs(struct arena *a, const struct node *node, struct diag *d);

#endif
