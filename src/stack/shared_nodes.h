/* The nodes that a stack's roots may share: those kept from its lock, and those of earlier rounds.
 */
#ifndef HPCPKG_STACK_SHARED_NODES_H
#define HPCPKG_STACK_SHARED_NODES_H

#include "graph/node.h"
#include "spec/spec.h"

/* Start one with `arena` and `usual`. */
struct shared_nodes {
    struct arena *arena;
    const struct node *usual; /* what a spec that names none gets; may be NULL */
    VEC(struct shared_node *) list;
    nodes all; /* as the resolver takes them */
    struct map by_hash, views;
};

/* Equal for specs that pass the same compiler and target down to their dependencies. */
const char *shared_toolchain(struct arena *a, const struct spec *spec);
/* Adds a node that was made for `spec`, and all below it. Returns the one copy of its hash. */
const struct node *shared_add(struct shared_nodes *s, const struct node *node,
                              const struct spec *spec, bool is_root);
/* As the resolver takes them, for specs of one toolchain. A root is never met by another spec's. */
nodes shared_offer(struct arena *a, const struct shared_nodes *s, spec_list group);

#endif
