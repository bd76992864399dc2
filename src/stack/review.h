/* Ties a lock's nodes to this machine's recipes, tools, store and caches, and tells which of them
 * still hold. */
#ifndef HPCPKG_STACK_REVIEW_H
#define HPCPKG_STACK_REVIEW_H

#include "profile/owner.h"
#include "request/request.h"
#include "stack/lockfile.h"

struct review {
    struct arena *arena;
    const struct world *world;
    /* A lock is for any machine, so while locking it does not matter what could be built here. */
    bool locking;
    strs updates;        /* packages that are to be resolved anew */
    replacements ahead;  /* see intent.h */
    const char *path;    /* of the lock */
    struct map verdicts; /* by hash */
    struct map spared;   /* see host_spared_edges */
    nodes compilers;     /* the host's */
    nodes planned;       /* roots that are not in the lock, and will share its nodes */
};

/* The stack gets the placed nodes. */
bool review_lockfile(struct review *r, struct locked_stack *stack, struct diag *d);
/* Whether the node, with all that it needs, can stay as it is. */
bool review_holds(const struct review *r, const struct node *node);
/* Likewise for the root of a spec. One that `upgrade` has replaced stays, as it need not be built.
 */
bool review_keeps_root(const struct review *r, const struct node *root);
/* Whether the node and what it runs with fit a spec of one root, and the configuration. */
bool review_fits(const struct review *r, const struct node *node, const struct spec *spec);
/* Whether a node that kept an updated external is now in one graph with something that links it. */
bool review_spared_too_much(const struct review *r, const struct graph *graph);
/* Adds a line for each first cause of its not holding. */
void review_blame(const struct review *r, const struct node *node, strs *lines);
/* Whether the node was named in `updates`. */
bool review_is_updated(const struct review *r, const struct node *node);
bool review_has_updated_compiler(const struct review *r, const struct node *node);

#endif
