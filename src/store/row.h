/* A node as the index keeps it: its JSON, sealed, and led by an outline that can be read without
 * parsing the rest. */
#ifndef HPCPKG_STORE_ROW_H
#define HPCPKG_STORE_ROW_H

#include "graph/node.h"

const char *row_from_node(struct arena *a, const struct node *node);
/* Whether two sound rows of one install agree on all that can change after it is made. */
bool rows_agree(const char *x, const char *y);

/* Enough to list an install. */
struct outline {
    const char *name, *version;
    double installed_at;
    strs needs; /* hashes */
    const char *text;
};
/* False if the row has none. */
bool row_outline(struct arena *a, const char *row, struct outline *out);

#endif
