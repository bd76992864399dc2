/* An install as the index keeps it: its node's JSON, sealed, and led by an outline that can be read
 * without parsing the rest. */
#ifndef HPCPKG_STORE_ROW_H
#define HPCPKG_STORE_ROW_H

#include "graph/node.h"
#include "util/json.h"

/* `node` is a record's. A `size` below 0 is not known. */
const char *row_from_node(struct arena *a, const struct node *node, double size);
/* Whether two sound rows of one install agree on all that can change after it is made. */
bool rows_agree(const char *x, const char *y);
double row_size(const json_t *row);
/* As record_borrowed has them. */
strs row_borrowed(struct arena *a, const json_t *row);

/* Enough to list an install. */
struct outline {
    const char *name, *version;
    double installed_at, size;
    strs needs; /* hashes */
    const char *text;
};
/* False if the row has none, or if there is more to say of the install than an outline holds. */
bool row_outline(struct arena *a, const char *row, struct outline *out);

#endif
