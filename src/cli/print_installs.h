/* How `find` shows installs: when each came, its size, who wants it, and what is special about it.
 */
#ifndef HPCPKG_CLI_PRINT_INSTALLS_H
#define HPCPKG_CLI_PRINT_INSTALLS_H

#include "store/store.h"
#include "util/json.h"

/* A line each: the hash, the spec, and the rest as a shell's comment, so that it can be pasted. */
void print_installs(struct store *store, nodes installs, struct diag *d);
/* As graph_to_json, with those facts for each node that is installed. */
json_t *installs_to_json(struct store *store, const struct graph *graph, struct diag *d);

#endif
