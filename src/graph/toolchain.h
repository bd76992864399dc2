/* The compilers that build a node. */
#ifndef HPCPKG_GRAPH_TOOLCHAIN_H
#define HPCPKG_GRAPH_TOOLCHAIN_H

#include "graph/node.h"

static inline bool recipe_is_compiler(const struct recipe *recipe)
{
    const strs *names = recipe->detect.compilers;
    return names[LANG_C].n || names[LANG_CXX].n || names[LANG_FORTRAN].n;
}

/* The compiler that answers for a language, whether or not it has a program for it; or NULL. */
const struct node *toolchain_compiler(struct toolchain t, enum language language);
/* An absolute path, or NULL. */
const char *toolchain_program(struct arena *a, struct toolchain t, enum language language);
/* The toolchain's compilers: none, one or two. */
nodes toolchain_members(struct arena *a, struct toolchain t);
/* The same toolchain, in which each compiler that one of `deps` leads to is that very node. */
struct toolchain toolchain_among(struct toolchain t, edges deps);
/* A lock leaves out the programs of the host's compilers. This takes them from the same toolchain
 * as a record or a cache has it. */
struct toolchain toolchain_with_programs(struct arena *a, struct toolchain t,
                                         struct toolchain from);

/* Compilers are the same by name and version, and in the store by hash. NULL is the same only as
 * NULL. */
bool compiler_same(const struct node *x, const struct node *y);
bool toolchain_same(struct toolchain x, struct toolchain y);
/* "gcc@12.2.0" or "clang@14.0.6 with the Fortran of gcc@12.2.0"; NULL if it is empty. */
const char *toolchain_label(struct arena *a, struct toolchain t);

#endif
