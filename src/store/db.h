/* The SQLite file of the index. It holds nothing that the records do not. */
#ifndef HPCPKG_STORE_DB_H
#define HPCPKG_STORE_DB_H

#include "util/diag.h"

struct db;

/* These two set *out even when they fail, and it has to be closed. */
bool db_open(const char *path, struct db **out, struct diag *d); /* for reading */
/* A copy of `original` that can be changed, or with NULL an empty index. */
bool db_create(const char *path, struct db *original, struct db **out, struct diag *d);
/* Returns once the file is on the disk. */
bool db_commit(struct db *db, struct diag *d);
void db_close(struct db *db);
/* Reads the whole file, and fails if its structure is broken. */
bool db_check(struct db *db, struct diag *d);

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

bool db_put(struct db *db, struct db_row row, bool external, strs needs, struct diag *d);
/* Also drops the externals that nothing needs any more. */
bool db_delete(struct db *db, strs hashes, struct diag *d);

/* DB_SEALED gives only the hashes, of the rows that have a checksum. */
enum db_query { DB_ALL, DB_SEALED, DB_BY_NAME, DB_BY_HASH, DB_BY_HASH_PREFIX };
bool db_select(struct arena *a, struct db *db, enum db_query query, const char *key, db_rows *out,
               struct diag *d);

#endif
