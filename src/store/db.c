/* A file is never changed once it has its name, so SQLite needs no locks and no journal: neither
 * can be relied on where a store lives. */
#include "store/db.h"

#include "util/json.h"

#include <sqlite3.h>
#include <stdlib.h>

enum { SCHEMA_VERSION = 1 };

static const char SCHEMA[] = "CREATE TABLE nodes (hash TEXT PRIMARY KEY, name TEXT NOT NULL,"
                             " external INTEGER NOT NULL, json TEXT NOT NULL);"
                             "CREATE INDEX nodes_by_name ON nodes (name);"
                             "CREATE TABLE needs (parent TEXT NOT NULL, child TEXT NOT NULL,"
                             " PRIMARY KEY (child, parent));";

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
    [DB_ALL] = "SELECT hash, json FROM nodes",
    [DB_SEALED] = ("SELECT hash, '' FROM nodes WHERE json GLOB '" JSON_SEAL "*'"),
    [DB_BY_NAME] = "SELECT hash, json FROM nodes WHERE name = ?1",
    [DB_BY_HASH] = "SELECT hash, json FROM nodes WHERE hash = ?1",
    [DB_BY_HASH_PREFIX] = "SELECT hash, json FROM nodes WHERE hash BETWEEN ?1 AND ?1 || '~'",
    [PUT] = "INSERT OR REPLACE INTO nodes VALUES (?1, ?2, CAST(?3 AS INTEGER), ?4)",
    [PUT_NEED] = "INSERT OR IGNORE INTO needs VALUES (?1, ?2)",
    [DELETE] = "DELETE FROM nodes WHERE hash = ?1",
    [DELETE_NEEDS] = "DELETE FROM needs WHERE parent NOT IN (SELECT hash FROM nodes)",
    [DELETE_UNUSED] = "DELETE FROM nodes WHERE external AND hash NOT IN (SELECT child FROM needs)",
    [VERSION] = "PRAGMA user_version",
    [CHECK] = "PRAGMA integrity_check(1)",
};

struct db {
    sqlite3 *handle;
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

/* Binds the NULL-terminated `values`, and gathers any rows in `rows`. */
static bool run(struct arena *a, struct db *db, unsigned which, const char *const *values,
                db_rows *rows, struct diag *d)
{
    sqlite3_stmt **statement = &db->prepared[which];
    if (!*statement &&
        sqlite3_prepare_v2(db->handle, STATEMENTS[which], -1, statement, NULL) != SQLITE_OK)
        return fail(db, d);
    for (int i = 0; values[i]; i++)
        sqlite3_bind_text(*statement, i + 1, values[i], -1, SQLITE_STATIC);
    int code;
    while ((code = sqlite3_step(*statement)) == SQLITE_ROW && rows)
        PUSH(a, *rows,
             {str_dup(a, str_or((const char *)sqlite3_column_text(*statement, 0), "")),
              str_dup(a, str_or((const char *)sqlite3_column_text(*statement, 1), ""))});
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
    long found = version.n ? strtol(version.at[0].hash, NULL, 10) : 0;
    return found == SCHEMA_VERSION ||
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
           (original || execute(*out, SCHEMA, d));
}

bool db_commit(struct db *db, struct diag *d)
{
    return execute(db, "PRAGMA user_version = 1; COMMIT", d);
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

bool db_put(struct db *db, struct db_row row, const char *name, bool external, strs needs,
            struct diag *d)
{
    bool ok = CHANGE(db, PUT, d, row.hash, name, external ? "1" : "0", row.json);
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
