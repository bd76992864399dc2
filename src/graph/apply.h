/* A recipe applied to one node: conditions resolved and `${...}` substituted. */
#ifndef HPCPKG_GRAPH_APPLY_H
#define HPCPKG_GRAPH_APPLY_H

#include "graph/node.h"

/* As with a YAML reader, the first error sticks: look at `failed` when done. */
struct applier {
    struct arena *arena;
    struct diag *diag;
    const struct node *node;
    struct toolchain toolchain; /* behind ${compiler...} */
    const char *source_dir;     /* behind ${source}; NULL outside a build */
    bool symbolic;              /* leaves paths as they are written, for hashing */
    bool failed;
};

struct applier applier_for(struct arena *a, const struct node *node, struct diag *d);

/* NULL gives NULL. */
const char *apply_text(struct applier *ap, const char *text, struct loc loc);
strs apply_args(struct applier *ap, args list);
steps apply_steps(struct applier *ap, steps list);
env_changes apply_env(struct applier *ap, env_changes list);
checks apply_checks(struct applier *ap, checks list);
/* The archive's patches, then the recipe's. */
patches apply_patches(struct applier *ap);
/* What the node's dependencies put in its build environment, the farthest first. */
env_changes apply_exports(struct applier *ap);
/* The dependencies whose programs a build may run: tools, and what they need in order to run.
 * A compiler is not among them, but its `run` dependencies are. */
nodes node_tools(struct arena *a, const struct node *node);

#endif
