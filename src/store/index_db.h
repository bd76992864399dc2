/* The SQLite file of the index, and its rows. It holds nothing that the records do not. */
#ifndef HPCPKG_STORE_INDEX_DB_H
#define HPCPKG_STORE_INDEX_DB_H

#include "graph/node.h"
#include "util/json.h"
#include "util/sql.h"

/* As sql_open and sql_create. */
bool db_open(const char *path, struct sql **out, struct diag *d);
bool db_create(const char *path, struct sql *original, struct sql **out, struct diag *d);

/* Enough to list an install without parsing its JSON. The first format has no such columns. */
enum db_column {
    DB_NAME,
    DB_VERSION,
    DB_INSTALLED_AT,
    DB_SIZE,
    DB_NEEDS,
    DB_SPEC,
    DB_CHECKSUM,
    DB_COLUMNS
};

struct db_row {
    const char *hash, *json;
    const char *columns[DB_COLUMNS]; /* all but the name may be NULL */
};
typedef VEC(struct db_row) db_rows;

bool db_put(struct sql *db, struct db_row row, bool external, strs needs, strs tools,
            struct diag *d);
/* Also drops the externals that nothing needs any more. */
bool db_delete(struct sql *db, strs hashes, struct diag *d);

enum db_query {
    DB_ALL,
    DB_SEALED, /* only the hashes, of the rows that have a checksum */
    DB_BY_NAME,
    DB_BY_HASH,
    DB_BY_HASH_PREFIX,
    DB_PROVIDERS,    /* of any virtual */
    DB_ONE_PER_NAME, /* of the installs */
    DB_USERS,        /* only the hashes, of what needs the key or was built with it */
};
/* A key for DB_USERS: the installs whose tools are not listed, since they came in the first format.
 */
#define DB_ANYTHING ""
bool db_select(struct arena *a, struct sql *db, enum db_query query, const char *key, db_rows *out,
               struct diag *d);

/* A row has its node's JSON, with a seal, and the columns of an outline. */

/* `node` is a record's. A `size` below 0 is not known. */
struct db_row row_from_node(struct arena *a, const struct node *node, double size);
struct db_row row_copy(struct arena *a, struct db_row row);
/* Whether the row matches the checksums that it has. */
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
/* False if the row has no outline, as when there is more to say of the install than one holds. */
bool row_outline(struct arena *a, struct db_row row, struct outline *out);

#endif
