/* The SQLite index over a store's records. It holds nothing that the records do not. */
#ifndef HPCPKG_STORE_DB_H
#define HPCPKG_STORE_DB_H

#include "util/diag.h"

struct db;

enum db_mode { DB_READ, DB_WRITE };

/* A NULL path makes an index in memory. A new or empty file is given its tables in DB_WRITE. */
bool db_open(const char *path, enum db_mode mode, struct db **out, struct diag *d);
void db_close(struct db *db);
/* Whether the last failure means that the file is no use, rather than busy or out of space. */
bool db_is_damaged(const struct db *db);

bool db_begin(struct db *db, struct diag *d);
/* Commits if `ok`, else rolls back. */
bool db_end(struct db *db, bool ok, struct diag *d);

struct db_row {
    const char *hash, *json;
};
typedef VEC(struct db_row) db_rows;

bool db_put(struct db *db, struct db_row row, const char *name, bool external, strs needs,
            struct diag *d);
/* Also drops the externals that nothing needs any more. */
bool db_delete(struct db *db, const char *hash, struct diag *d);

enum db_query { DB_ALL, DB_HASHES, DB_BY_NAME, DB_BY_HASH, DB_BY_HASH_PREFIX, DB_DEPENDENTS };
bool db_select(struct arena *a, struct db *db, enum db_query query, const char *key, db_rows *out,
               struct diag *d);

#endif
