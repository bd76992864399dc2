/* Lock files. docs/contributing/formats.md describes the format. */
#ifndef HPCPKG_STACK_LOCKFILE_H
#define HPCPKG_STACK_LOCKFILE_H

#include "graph/node.h"

/* Specs and what they resolve to. Two specs may have the same root. */
struct locked_stack {
    const char *path; /* of the file, if it was read from one */
    struct map by_spec;
    strs specs;
    nodes roots; /* for each spec */
    struct graph graph;
};

/* Sets the graph and `by_spec` from the specs and their roots. */
void locked_stack_finish(struct arena *a, struct locked_stack *stack);
/* The root of a spec, or NULL. */
const struct node *locked_stack_root(const struct locked_stack *stack, const char *spec);

/* The same stack gives the same bytes, in any root and whatever is installed. */
const char *lockfile_text(struct arena *a, const struct locked_stack *stack);
/* Each node is checked against its hash. It is not placed yet, but an external is known as one. */
bool lockfile_read(struct arena *a, const char *path, struct locked_stack *out, struct diag *d);
/* As lockfile_read, but a lock with a merge conflict or an edited node counts as an empty one. */
bool lockfile_read_to_replace(struct arena *a, const char *path, struct locked_stack *out,
                              struct diag *d);
/* The error for a node that is not what its hash says. */
bool lockfile_refuse_edit(const char *path, const char *label, struct diag *d);

#endif
