/* SQLite files that never change once they have their names. So they need no locks and no journal,
 * neither of which can be relied on where a root lives. */
#ifndef HPCPKG_UTIL_SQL_H
#define HPCPKG_UTIL_SQL_H

#include "util/diag.h"

struct sql;

/* These two set *out even when they fail, and it has to be closed. */
bool sql_open(const char *path, struct sql **out, struct diag *d); /* for reading */
/* A copy of `original` that can be changed, or with NULL an empty file. */
bool sql_create(const char *path, struct sql *original, struct sql **out, struct diag *d);
/* Returns once the file is on the disk. */
bool sql_commit(struct sql *sql, struct diag *d);
void sql_close(struct sql *sql);
/* Its `user_version` when it was opened or copied; 0 for an empty one. */
long sql_format(const struct sql *sql);
/* Reads the whole file, and fails if its structure is broken. */
bool sql_check(struct sql *sql, struct diag *d);

/* Several statements, with no values and no rows. */
bool sql_script(struct sql *sql, const char *text, struct diag *d);

typedef VEC(strs) sql_rows;
/* Binds one of `values` to each parameter, and adds any rows to `rows`, which may be NULL. `text`
 * is prepared once, so it has to be a constant. */
bool sql_run(struct sql *sql, const char *text, const char *const *values, struct arena *a,
             sql_rows *rows, struct diag *d);
#define SQL_CHANGE(sql, text, d, ...)                                                              \
    sql_run((sql), (text), (const char *[]){__VA_ARGS__}, NULL, NULL, (d))

#endif
