/* Ties a lock's nodes to this machine's recipes, tools, store and caches, and tells which of them
 * still hold. */
#ifndef HPCPKG_STACK_BIND_H
#define HPCPKG_STACK_BIND_H

#include "request/request.h"
#include "stack/lock.h"

struct binding {
    struct arena *arena;
    const struct world *world;
    /* A lock is for any machine, so while locking it does not matter what could be built here. */
    bool locking;
    strs updates;        /* packages that are to be resolved anew */
    const char *path;    /* of the lock */
    struct map verdicts; /* by hash */
};

bool bind_stack(struct binding *b, const struct locked_stack *stack, struct diag *d);
/* Whether the node, with all that it needs, can stay as it is. */
bool bind_holds(const struct binding *b, const struct node *node);
/* Whether the node and what it runs with fit a spec of one root, and the configuration. */
bool bind_fits(const struct binding *b, const struct node *node, const struct spec *spec);
/* Adds a line for each first cause of its not holding. */
void bind_blame(const struct binding *b, const struct node *node, strs *lines);
/* Whether the node was named in `updates`. */
bool bind_is_updated(const struct binding *b, const struct node *node);
bool bind_has_updated_compiler(const struct binding *b, const struct node *node);

#endif
