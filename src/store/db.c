/* A file is never changed once it has its name, so SQLite needs no locks and no journal: neither
 * can be relied on where a store lives. */
#include "store/db.h"

#include "util/json.h"

#include <sqlite3.h>
#include <stdlib.h>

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
static const int PLACES[DB_COLUMNS] = {1, 4, 5, 6, 7, 8, 9};

enum statement {
    PUT = DB_BY_HASH_PREFIX + 1,
    PUT_NEED,
    DELETE,
    DELETE_NEEDS,
    DELETE_UNUSED,
    VERSION,
    CHECK
};

static const char *const STATEMENTS[] = {
    [DB_ALL] = "SELECT * FROM nodes",
    [DB_SEALED] = ("SELECT hash FROM nodes WHERE json GLOB '" JSON_SEAL "*'"),
    [DB_BY_NAME] = "SELECT * FROM nodes WHERE name = ?1",
    [DB_BY_HASH] = "SELECT * FROM nodes WHERE hash = ?1",
    [DB_BY_HASH_PREFIX] = "SELECT * FROM nodes WHERE hash BETWEEN ?1 AND ?1 || '~'",
    [PUT] =
        "INSERT OR REPLACE INTO nodes VALUES (?1, ?2, CAST(?3 AS INTEGER), ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
    [PUT_NEED] = "INSERT OR IGNORE INTO needs VALUES (?1, ?2)",
    [DELETE] = "DELETE FROM nodes WHERE hash = ?1",
    [DELETE_NEEDS] = "DELETE FROM needs WHERE parent NOT IN (SELECT hash FROM nodes)",
    [DELETE_UNUSED] = "DELETE FROM nodes WHERE external AND hash NOT IN (SELECT child FROM needs)",
    [VERSION] = "PRAGMA user_version",
    [CHECK] = "PRAGMA integrity_check(1)",
};

struct db {
    sqlite3 *handle;
    long version;
    sqlite3_stmt *prepared[COUNT(STATEMENTS)];
};

static bool fail(struct db *db, struct diag *d)
{
    return diag_fail(d, "%s", sqlite3_errmsg(db->handle));
}

static bool execute(struct db *db, const char *sql, struct diag *d)
{
    return sqlite3_exec(db->handle, sql, NULL, NULL, NULL) == SQLITE_OK || fail(db, d);
}

static const char *column(struct arena *a, sqlite3_stmt *statement, int place)
{
    const char *text = place < sqlite3_column_count(statement)
                           ? (const char *)sqlite3_column_text(statement, place)
                           : NULL;
    return text ? str_dup(a, text) : NULL;
}

static struct db_row row_of(struct arena *a, sqlite3_stmt *statement)
{
    struct db_row row = {.hash = str_or(column(a, statement, HASH_COLUMN), ""),
                         .json = str_or(column(a, statement, JSON_COLUMN), "")};
    for (size_t i = 0; i < DB_COLUMNS; i++)
        row.columns[i] = column(a, statement, PLACES[i]);
    return row;
}

/* Binds one of `values` to each parameter, and gathers any rows in `rows`. */
static bool run(struct arena *a, struct db *db, unsigned which, const char *const *values,
                db_rows *rows, struct diag *d)
{
    sqlite3_stmt **statement = &db->prepared[which];
    if (!*statement &&
        sqlite3_prepare_v2(db->handle, STATEMENTS[which], -1, statement, NULL) != SQLITE_OK)
        return fail(db, d);
    for (int i = 0; i < sqlite3_bind_parameter_count(*statement); i++)
        sqlite3_bind_text(*statement, i + 1, values[i], -1, SQLITE_STATIC);
    int code;
    while ((code = sqlite3_step(*statement)) == SQLITE_ROW && rows)
        PUSH(a, *rows, row_of(a, *statement));
    bool ok = code == SQLITE_DONE || fail(db, d);
    sqlite3_reset(*statement);
    sqlite3_clear_bindings(*statement);
    return ok;
}

#define CHANGE(db, which, d, ...)                                                                  \
    run(NULL, (db), (which), (const char *[]){__VA_ARGS__, NULL}, NULL, (d))

static bool open_file(const char *path, int flags, struct db **out, struct diag *d)
{
    if (!(*out = calloc(1, sizeof **out)))
        out_of_memory();
    return sqlite3_open_v2(path, &(*out)->handle, flags, "unix-none") == SQLITE_OK || fail(*out, d);
}

bool db_open(const char *path, struct db **out, struct diag *d)
{
    db_rows version = {0};
    /* In any other locking mode, each query looks for changes. */
    if (!open_file(path, SQLITE_OPEN_READONLY, out, d) ||
        !execute(*out, "PRAGMA locking_mode = EXCLUSIVE", d) ||
        !run(d->arena, *out, VERSION, (const char *[]){NULL}, &version, d))
        return false;
    long found = (*out)->version = version.n ? strtol(version.at[0].hash, NULL, 10) : 0;
    return (found >= 1 && found <= SCHEMA_VERSION) ||
           diag_fail(d, "it has format %ld, and this hpcpkg uses %d", found, SCHEMA_VERSION);
}

bool db_create(const char *path, struct db *original, struct db **out, struct diag *d)
{
    if (!open_file(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, out, d) ||
        !execute(*out, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", d))
        return false;
    if (original) {
        sqlite3_backup *copy =
            sqlite3_backup_init((*out)->handle, "main", original->handle, "main");
        bool whole = copy && sqlite3_backup_step(copy, -1) == SQLITE_DONE;
        if (sqlite3_backup_finish(copy) != SQLITE_OK || !whole)
            return fail(*out, d);
    }
    return execute(*out, "PRAGMA synchronous = FULL; BEGIN", d) &&
           (original || execute(*out, SCHEMA, d)) &&
           ((original && original->version == SCHEMA_VERSION) || execute(*out, MORE_COLUMNS, d));
}

bool db_commit(struct db *db, struct diag *d)
{
    return execute(db, "COMMIT", d);
}

void db_close(struct db *db)
{
    if (!db)
        return;
    for (size_t i = 0; i < COUNT(db->prepared); i++)
        sqlite3_finalize(db->prepared[i]);
    sqlite3_close(db->handle);
    free(db);
}

bool db_check(struct db *db, struct diag *d)
{
    db_rows answer = {0};
    return run(d->arena, db, CHECK, (const char *[]){NULL}, &answer, d) &&
           ((answer.n && str_eq(answer.at[0].hash, "ok")) ||
            diag_fail(d, "its structure is broken"));
}

bool db_put(struct db *db, struct db_row row, bool external, strs needs, struct diag *d)
{
    const char *const *c = row.columns;
    bool ok =
        CHANGE(db, PUT, d, row.hash, c[DB_NAME], external ? "1" : "0", row.json, c[DB_VERSION],
               c[DB_INSTALLED_AT], c[DB_SIZE], c[DB_NEEDS], c[DB_SPEC], c[DB_CHECKSUM]);
    EACH (child, needs)
        ok = ok && CHANGE(db, PUT_NEED, d, row.hash, *child);
    return ok;
}

bool db_delete(struct db *db, strs hashes, struct diag *d)
{
    EACH (hash, hashes)
        if (!CHANGE(db, DELETE, d, *hash))
            return false;
    return !hashes.n || (CHANGE(db, DELETE_NEEDS, d, NULL) && CHANGE(db, DELETE_UNUSED, d, NULL));
}

bool db_select(struct arena *a, struct db *db, enum db_query query, const char *key, db_rows *out,
               struct diag *d)
{
    *out = (db_rows){0};
    return run(a, db, query, (const char *[]){key, NULL}, out, d);
}
