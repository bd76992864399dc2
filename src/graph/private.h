/* The values in the `env` of a compiler or an external may be licence keys or tokens. They count
 * in hashes, and reach builds and modules, but nothing else stores or shows them. A node that was
 * read from JSON has them withheld: each such change has NULL for its value. */
#ifndef HPCPKG_GRAPH_PRIVATE_H
#define HPCPKG_GRAPH_PRIVATE_H

#include "graph/node.h"

env_changes private_withhold(struct arena *a, env_changes changes);
bool private_is_withheld(env_changes changes);
/* Whether the node, or a compiler of its own, lacks a value that its hash covers. */
bool node_has_withheld(const struct node *node);

/* The private values that are known of the node's compilers and of the externals below it, the
 * longest first. */
env_changes private_values(struct arena *a, const struct node *node);
/* Whether a value means the same wherever it stands. A short one or a path does not, and is taken
 * for the value only on a line that has named its variable. */
bool private_is_distinct(struct arena *a, const char *value);
/* The text with HIDDEN in the place of each value. */
const char *private_hide(struct arena *a, env_changes values, const char *text);
/* Before an install leaves the root: warns of the files that its build has copied a private value
 * to. */
void private_warn_of_files(const struct node *install, struct diag *d);

#endif
