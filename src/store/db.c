#include "store/db.h"

#include "util/json.h"

enum { SCHEMA_VERSION = 2 };

static const char SCHEMA[] = "CREATE TABLE nodes (hash TEXT PRIMARY KEY, name TEXT NOT NULL,"
                             " external INTEGER NOT NULL, json TEXT NOT NULL);"
                             "CREATE INDEX nodes_by_name ON nodes (name);"
                             "CREATE TABLE needs (parent TEXT NOT NULL, child TEXT NOT NULL,"
                             " PRIMARY KEY (child, parent));";

/* From the first format to the second. The values are text, since the checksum is of that. */
static const char MORE_COLUMNS[] = "ALTER TABLE nodes ADD version TEXT;"
                                   "ALTER TABLE nodes ADD installed_at TEXT;"
                                   "ALTER TABLE nodes ADD size TEXT;"
                                   "ALTER TABLE nodes ADD needs TEXT;"
                                   "ALTER TABLE nodes ADD spec TEXT;"
                                   "ALTER TABLE nodes ADD checksum TEXT;"
                                   "PRAGMA user_version = 2";

/* Where `SELECT *` has them. */
enum { HASH_COLUMN = 0, JSON_COLUMN = 3 };
static const size_t PLACES[DB_COLUMNS] = {1, 4, 5, 6, 7, 8, 9};

bool db_open(const char *path, struct sql **out, struct diag *d)
{
    if (!sql_open(path, out, d))
        return false;
    long found = sql_format(*out);
    return (found >= 1 && found <= SCHEMA_VERSION) ||
           diag_fail(d, "it has format %ld, and this hpcpkg uses %d", found, SCHEMA_VERSION);
}

bool db_create(const char *path, struct sql *original, struct sql **out, struct diag *d)
{
    return sql_create(path, original, out, d) && (original || sql_script(*out, SCHEMA, d)) &&
           (sql_format(*out) == SCHEMA_VERSION || sql_script(*out, MORE_COLUMNS, d));
}

bool db_put(struct sql *db, struct db_row row, bool external, strs needs, struct diag *d)
{
    const char *const *c = row.columns;
    bool ok = SQL_CHANGE(
        db, "INSERT OR REPLACE INTO nodes VALUES (?, ?, CAST(? AS INTEGER), ?, ?, ?, ?, ?, ?, ?)",
        d, row.hash, c[DB_NAME], external ? "1" : "0", row.json, c[DB_VERSION], c[DB_INSTALLED_AT],
        c[DB_SIZE], c[DB_NEEDS], c[DB_SPEC], c[DB_CHECKSUM]);
    EACH (child, needs)
        ok = ok && SQL_CHANGE(db, "INSERT OR IGNORE INTO needs VALUES (?, ?)", d, row.hash, *child);
    return ok;
}

bool db_delete(struct sql *db, strs hashes, struct diag *d)
{
    EACH (hash, hashes)
        if (!SQL_CHANGE(db, "DELETE FROM nodes WHERE hash = ?", d, *hash))
            return false;
    return !hashes.n ||
           sql_script(db,
                      "DELETE FROM needs WHERE parent NOT IN (SELECT hash FROM nodes);"
                      "DELETE FROM nodes WHERE external AND hash NOT IN (SELECT child FROM needs)",
                      d);
}

static const char *column(strs row, size_t place)
{
    return place < row.n ? row.at[place] : NULL;
}

bool db_select(struct arena *a, struct sql *db, enum db_query query, const char *key, db_rows *out,
               struct diag *d)
{
    static const char *const statements[] = {
        [DB_ALL] = "SELECT * FROM nodes",
        [DB_SEALED] = ("SELECT hash FROM nodes WHERE json GLOB '" JSON_SEAL "*'"),
        [DB_BY_NAME] = "SELECT * FROM nodes WHERE name = ?1",
        [DB_BY_HASH] = "SELECT * FROM nodes WHERE hash = ?1",
        [DB_BY_HASH_PREFIX] = "SELECT * FROM nodes WHERE hash BETWEEN ?1 AND ?1 || '~'",
    };
    sql_rows rows = {0};
    bool ok = sql_run(db, statements[query], &key, a, &rows, d);
    *out = (db_rows){0};
    EACH (each, rows) {
        struct db_row row = {.hash = str_or(column(*each, HASH_COLUMN), ""),
                             .json = str_or(column(*each, JSON_COLUMN), "")};
        for (size_t i = 0; i < DB_COLUMNS; i++)
            row.columns[i] = column(*each, PLACES[i]);
        PUSH(a, *out, row);
    }
    return ok;
}
