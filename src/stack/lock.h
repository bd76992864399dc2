/* Lock files. docs/stacks.md describes the format. */
#ifndef HPCPKG_STACK_LOCK_H
#define HPCPKG_STACK_LOCK_H

#include "graph/node.h"

/* Specs and what they resolve to. Two specs may have the same root. */
struct locked_stack {
    strs specs;
    nodes roots; /* for each spec */
    struct graph graph;
};

/* Sets the graph from the roots. */
void locked_stack_finish(struct arena *a, struct locked_stack *stack);
/* The root of a spec, or NULL. */
const struct node *locked_stack_root(const struct locked_stack *stack, const char *spec);

/* The same stack gives the same bytes, in any root and whatever is installed. */
const char *lock_file_text(struct arena *a, const struct locked_stack *stack);
/* The nodes have no prefix, recipe or state yet, but for externals, which are known as such. */
bool lock_file_read(struct arena *a, const char *path, struct locked_stack *out, struct diag *d);

#endif
