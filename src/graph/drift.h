/* Compares a node that was resolved earlier with its recipe as that is today. */
#ifndef HPCPKG_GRAPH_DRIFT_H
#define HPCPKG_GRAPH_DRIFT_H

#include "graph/node.h"

enum drift {
    DRIFT_NONE,
    DRIFT_RECIPE_GONE,
    DRIFT_VERSION_GONE,
    DRIFT_SOURCE,
    DRIFT_NEEDS,   /* a dependency that was only for the build is now needed at run time */
    DRIFT_RECIPE,  /* any other change to the recipe, its patches or the site's `args` */
    DRIFT_EXPORTS, /* only drift_of_build gives this */
};

/* A copy of the node, placed as if these were its recipe and its site's `args`. */
const struct node *drift_with_recipe(struct arena *a, const struct node *node,
                                     const struct recipe *recipe, strs site_args);
/* How `recipe`, which may be NULL, and the site's `args` would build the node in another way. */
enum drift drift_of(const struct node *node, const struct recipe *recipe, strs site_args);
/* Whether drift_of would give DRIFT_NEEDS for an install. This is far quicker. */
bool drift_lacks_needs(const struct node *node, const struct recipe *recipe);
/* As drift_of, for a placed node whose build-only dependencies are in its graph, as those of a lock
 * file are. It also asks whether they and the compilers would still give the node its hash. */
enum drift drift_of_build(const struct node *node);
/* The node as today's recipes and compilers would describe it, or NULL if they cannot. */
const struct node *drift_describe_again(struct arena *a, const struct node *node);
/* A sentence that names the node; NULL for DRIFT_NONE. */
const char *drift_text(struct arena *a, const struct node *node, enum drift drift);
/* The recipe's entry for the node's source, or NULL. */
const struct archive *drift_find_archive(const struct node *node, const struct recipe *recipe);

#endif
