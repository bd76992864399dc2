#include "store/index_db.h"

#include "graph/json.h"
#include "store/record.h"
#include "util/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { SCHEMA_VERSION = 3 };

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
                                   "ALTER TABLE nodes ADD checksum TEXT";

/* From the second to the third. */
static const char TOOLS[] = "CREATE TABLE tools (parent TEXT NOT NULL, child TEXT NOT NULL,"
                            " PRIMARY KEY (child, parent));"
                            "INSERT INTO tools SELECT hash, '" DB_ANYTHING "' FROM nodes"
                            " WHERE instr(json, '\"built_with\":');"
                            "PRAGMA user_version = 3";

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
           (sql_format(*out) >= 2 || sql_script(*out, MORE_COLUMNS, d)) &&
           (sql_format(*out) >= 3 || sql_script(*out, TOOLS, d));
}

bool db_put(struct sql *db, struct db_row row, bool external, strs needs, strs tools,
            struct diag *d)
{
    const char *const *c = row.columns;
    bool ok = SQL_CHANGE(
        db, "INSERT OR REPLACE INTO nodes VALUES (?, ?, CAST(? AS INTEGER), ?, ?, ?, ?, ?, ?, ?)",
        d, row.hash, c[DB_NAME], external ? "1" : "0", row.json, c[DB_VERSION], c[DB_INSTALLED_AT],
        c[DB_SIZE], c[DB_NEEDS], c[DB_SPEC], c[DB_CHECKSUM]);
    EACH (child, needs)
        ok = ok && SQL_CHANGE(db, "INSERT OR IGNORE INTO needs VALUES (?, ?)", d, row.hash, *child);
    EACH (child, tools)
        ok = ok && SQL_CHANGE(db, "INSERT OR IGNORE INTO tools VALUES (?, ?)", d, row.hash, *child);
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
                      "DELETE FROM tools WHERE parent NOT IN (SELECT hash FROM nodes);"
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
        [DB_PROVIDERS] = "SELECT * FROM nodes WHERE instr(json, '\"provides\":[\"')",
        [DB_ONE_PER_NAME] = "SELECT * FROM nodes WHERE NOT external GROUP BY name",
        [DB_USERS] = ("SELECT parent FROM needs WHERE child = ?1"
                      " UNION SELECT parent FROM tools WHERE child = ?1"),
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

enum { CHECKSUM_SIZE = 17 };

static void sum_columns(struct db_row row, char out[CHECKSUM_SIZE])
{
    uint64_t sum = hash_bytes(row.hash, strlen(row.hash));
    for (size_t i = 0; i < DB_CHECKSUM; i++) {
        const char *value = str_or(row.columns[i], "");
        sum = (sum * 31) + hash_bytes(value, strlen(value));
    }
    snprintf(out, CHECKSUM_SIZE, "%016" PRIx64, sum);
}

static void add_outline(struct arena *a, const struct node *node, double size, struct db_row *row)
{
    char *checksum = NEW_N(a, char, CHECKSUM_SIZE);
    strs needs = {0};
    EACH (edge, node->deps)
        PUSH(a, needs, edge->node->hash);
    row->columns[DB_VERSION] = node->version.text;
    row->columns[DB_INSTALLED_AT] = str_fmt(a, "%.14g", node->install.installed_at);
    row->columns[DB_SIZE] = str_fmt(a, "%.0f", size);
    row->columns[DB_NEEDS] = strs_join(a, needs, " ");
    row->columns[DB_SPEC] = node_text(a, node);
    sum_columns(*row, checksum);
    row->columns[DB_CHECKSUM] = checksum;
}

struct db_row row_from_node(struct arena *a, const struct node *node, double size)
{
    struct arena scratch = {0};
    struct db_row row = {.hash = node->hash, .columns[DB_NAME] = node->name};
    json_t *value = node_to_json(&scratch, node);
    strs borrowed = node->external ? (strs){0} : record_borrowed(&scratch, node);
    if (node_origin(node) == FROM_SOURCE && !borrowed.n)
        add_outline(&scratch, node, size, &row);
    if (size >= 0)
        json_object_set_new(value, "size", json_integer((json_int_t)size));
    if (borrowed.n)
        json_object_set_new(value, "borrowed", json_texts(borrowed));
    row.json = json_seal(&scratch, value);
    row = row_copy(a, row);
    arena_free(&scratch);
    return row;
}

struct db_row row_copy(struct arena *a, struct db_row row)
{
    struct db_row copy = {.hash = str_dup(a, row.hash), .json = str_dup(a, row.json)};
    for (size_t i = 0; i < DB_COLUMNS; i++)
        copy.columns[i] = row.columns[i] ? str_dup(a, row.columns[i]) : NULL;
    return copy;
}

bool row_is_sound(struct db_row row)
{
    char checksum[CHECKSUM_SIZE] = "";
    if (row.columns[DB_CHECKSUM])
        sum_columns(row, checksum);
    return json_seal_of(row.json) != SEAL_BROKEN &&
           str_eq(checksum, str_or(row.columns[DB_CHECKSUM], ""));
}

bool rows_agree(const char *x, const char *y)
{
    static const char *const keys[] = {"installed_at", "owed_checks", "borrowed"};
    if (str_eq(x, y))
        return true;
    json_t *one = json_loads(x, 0, NULL), *other = json_loads(y, 0, NULL);
    bool agree = true;
    for (size_t i = 0; i < COUNT(keys); i++) {
        json_t *its = json_object_get(one, keys[i]), *theirs = json_object_get(other, keys[i]);
        agree &= its == theirs || json_equal(its, theirs);
    }
    json_decref(one);
    json_decref(other);
    return agree;
}

double row_size(const json_t *row)
{
    const json_t *size = json_object_get(row, "size");
    return size ? json_number_value(size) : -1;
}

strs row_borrowed(struct arena *a, const json_t *row)
{
    return json_strs(a, json_object_get(row, "borrowed"));
}

bool row_outline(struct arena *a, struct db_row row, struct outline *out)
{
    const char *const *c = row.columns;
    for (size_t i = 0; i < DB_COLUMNS; i++)
        if (!c[i])
            return false;
    *out = (struct outline){.name = c[DB_NAME],
                            .version = c[DB_VERSION],
                            .installed_at = strtod(c[DB_INSTALLED_AT], NULL),
                            .size = strtod(c[DB_SIZE], NULL),
                            .needs = str_split(a, c[DB_NEEDS], " "),
                            .text = c[DB_SPEC]};
    return true;
}
