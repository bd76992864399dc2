/* What a user needs to know and set in order to use an install. It is kept in the install's
 * record, so that modulefiles can be written again without the recipe. */
#ifndef HPCPKG_GRAPH_USAGE_H
#define HPCPKG_GRAPH_USAGE_H

#include "graph/node.h"
#include "util/json.h"

struct usage {
    const char *summary, *description, *homepage, *category;
    strs licenses;
    env_changes env; /* the recipe's env.run, applied */
    bool no_openhpc_variables;
    bool is_compiler; /* the recipe names a compiler for some language */
};

bool usage_from_recipe(struct arena *a, const struct node *node, struct usage *out, struct diag *d);
/* What a copy of the host's needs in order to run: the recipe's env.run, if the package can only
 * come from the host, and then `declared`. Any other copy is set up as its owner wants it. */
env_changes usage_of_host_copy(struct arena *a, const struct node *copy, env_changes declared);
json_t *usage_to_json(const struct usage *usage);
struct usage usage_from_json(struct arena *a, const json_t *value);

#endif
