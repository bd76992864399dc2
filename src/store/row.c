#include "store/row.h"

#include "graph/json.h"
#include "store/record.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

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
