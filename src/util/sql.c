#include "util/sql.h"

#include <sqlite3.h>
#include <stdlib.h>

struct statement {
    const char *text;
    sqlite3_stmt *prepared;
};

struct sql {
    struct arena arena;
    sqlite3 *handle;
    long format;
    VEC(struct statement) statements;
};

static bool fail(struct sql *sql, struct diag *d)
{
    return diag_fail(d, "%s", sqlite3_errmsg(sql->handle));
}

bool sql_script(struct sql *sql, const char *text, struct diag *d)
{
    return sqlite3_exec(sql->handle, text, NULL, NULL, NULL) == SQLITE_OK || fail(sql, d);
}

static sqlite3_stmt *prepare(struct sql *sql, const char *text)
{
    sqlite3_stmt *prepared = NULL;
    EACH (each, sql->statements)
        if (each->text == text)
            return each->prepared;
    if (sqlite3_prepare_v2(sql->handle, text, -1, &prepared, NULL) == SQLITE_OK)
        PUSH(&sql->arena, sql->statements, {text, prepared});
    return prepared;
}

static strs row_of(struct arena *a, sqlite3_stmt *statement)
{
    size_t count = (size_t)sqlite3_column_count(statement);
    strs row = {NEW_N(a, const char *, count), count, count};
    for (size_t i = 0; i < count; i++) {
        const char *text = (const char *)sqlite3_column_text(statement, (int)i);
        row.at[i] = text ? str_dup(a, text) : NULL;
    }
    return row;
}

bool sql_run(struct sql *sql, const char *text, const char *const *values, struct arena *a,
             sql_rows *rows, struct diag *d)
{
    sqlite3_stmt *statement = prepare(sql, text);
    int code;
    if (!statement)
        return fail(sql, d);
    for (int i = 0; values && i < sqlite3_bind_parameter_count(statement); i++)
        sqlite3_bind_text(statement, i + 1, values[i], -1, SQLITE_STATIC);
    while ((code = sqlite3_step(statement)) == SQLITE_ROW)
        if (rows)
            PUSH(a, *rows, row_of(a, statement));
    bool ok = code == SQLITE_DONE || fail(sql, d);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return ok;
}

/* The first value of a query's first row; NULL if the query fails. */
static const char *first_value(struct sql *sql, const char *text, struct diag *d)
{
    sql_rows rows = {0};
    if (!sql_run(sql, text, NULL, &sql->arena, &rows, d))
        return NULL;
    return rows.n ? str_or(rows.at[0].at[0], "") : "";
}

static bool open_file(const char *path, int flags, struct sql **out, struct diag *d)
{
    if (!(*out = calloc(1, sizeof **out)))
        out_of_memory();
    return sqlite3_open_v2(path, &(*out)->handle, flags, "unix-none") == SQLITE_OK || fail(*out, d);
}

bool sql_open(const char *path, struct sql **out, struct diag *d)
{
    /* In any other locking mode, each query looks for changes. */
    if (!open_file(path, SQLITE_OPEN_READONLY, out, d) ||
        !sql_script(*out, "PRAGMA locking_mode = EXCLUSIVE", d))
        return false;
    const char *format = first_value(*out, "PRAGMA user_version", d);
    (*out)->format = strtol(str_or(format, ""), NULL, 10);
    return format;
}

bool sql_create(const char *path, struct sql *original, struct sql **out, struct diag *d)
{
    if (!open_file(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, out, d) ||
        !sql_script(*out, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", d))
        return false;
    if (original) {
        sqlite3_backup *copy =
            sqlite3_backup_init((*out)->handle, "main", original->handle, "main");
        bool whole = copy && sqlite3_backup_step(copy, -1) == SQLITE_DONE;
        if (sqlite3_backup_finish(copy) != SQLITE_OK || !whole)
            return fail(*out, d);
        (*out)->format = original->format;
    }
    return sql_script(*out, "PRAGMA synchronous = FULL; BEGIN", d);
}

bool sql_commit(struct sql *sql, struct diag *d)
{
    return sql_script(sql, "COMMIT", d);
}

void sql_close(struct sql *sql)
{
    if (!sql)
        return;
    EACH (each, sql->statements)
        sqlite3_finalize(each->prepared);
    sqlite3_close(sql->handle);
    arena_free(&sql->arena);
    free(sql);
}

long sql_format(const struct sql *sql)
{
    return sql->format;
}

bool sql_check(struct sql *sql, struct diag *d)
{
    const char *answer = first_value(sql, "PRAGMA integrity_check(1)", d);
    return answer && (str_eq(answer, "ok") || diag_fail(d, "its structure is broken"));
}
