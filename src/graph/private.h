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

/* A value, a line of one, or a piece that a shell would leave whole. */
struct private_text {
    const char *name, *text;
    bool is_paths; /* of files that exist, and so no secret */
    bool
        is_distinct; /* else it is taken for the value only on a line that has named its variable */
};
typedef VEC(struct private_text) private_texts;

/* Those that are known of the node's compilers and of the externals below it, the longest first. */
private_texts private_values(struct arena *a, const struct node *node);
/* The text with HIDDEN in the place of each. */
const char *private_hide(struct arena *a, private_texts values, const char *text);
/* Where a build that had these may have left them: "NAME" for each variable that may be a secret,
 * and "NAME FILE" for each file under the prefix that holds one. */
strs private_traces(struct arena *a, private_texts values, const char *prefix);
/* A build's log has a line for each trace, since its values may not be known later. */
#define PRIVATE_TRACE "==> private: "

#endif
