/* An install as the index keeps it: its node's JSON, sealed, and the columns of an outline. */
#ifndef HPCPKG_STORE_ROW_H
#define HPCPKG_STORE_ROW_H

#include "graph/node.h"
#include "store/db.h"
#include "util/json.h"

/* `node` is a record's. A `size` below 0 is not known. */
struct db_row row_from_node(struct arena *a, const struct node *node, double size);
struct db_row row_copy(struct arena *a, struct db_row row);
/* Whether it matches the checksums that it has. */
bool row_is_sound(struct db_row row);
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
bool row_outline(struct arena *a, struct db_row row, struct outline *out);

#endif
