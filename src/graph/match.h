/* Whether a resolved node fits a spec. The resolver's encoding has to agree with these. */
#ifndef HPCPKG_GRAPH_MATCH_H
#define HPCPKG_GRAPH_MATCH_H

#include "graph/node.h"

/* The term may name the node, a virtual that it provides, or nothing. */
bool node_matches(const struct node *node, const struct term *term);
bool node_matches_setting(const struct node *node, const struct setting *setting);
bool compiler_matches(const struct node *compiler, const char *name, version_set versions);
/* True if the term names no compiler. */
bool toolchain_matches(struct toolchain toolchain, const struct term *term);
/* For `target=`, `os=`, `platform=` and `host.NAME=`, where a list of values means any of them. */
bool platform_matches(const struct node *node, const struct setting *setting);

/* As in a recipe: other names speak of the node's direct dependencies. */
bool node_holds(const struct node *node, cond when);
bool node_holds_spec(const struct node *node, const struct spec *spec);
/* What the recipe says that such a node provides. */
struct spec node_provisions(struct arena *a, const struct node *node, const struct recipe *recipe);
/* As on a command line: the node fits one of the roots, with each `^x` anywhere below it. */
bool node_satisfies(struct arena *a, const struct node *node, const struct spec *query);

/* Whether the node's build may reach the network. This is a permission, and so no part of the hash.
 */
bool node_wants_network(const struct node *node);

#endif
