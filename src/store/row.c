#include "store/row.h"

#include "graph/json.h"
#include "store/record.h"

#include <stdlib.h>

/* Its value is NAME VERSION INSTALLED_AT NEED,NEED,... TEXT. */
#define OUTLINE "outline"
/* It follows the outline of an ordinary install. Its value is a digit that is not read, and SIZE.
 */
#define SEQUEL "sequel"

const char *row_from_node(struct arena *a, const struct node *node, double size)
{
    struct arena scratch = {0};
    json_t *row = json_object(), *body = node_to_json(&scratch, node);
    strs needs = {0}, borrowed = node->external ? (strs){0} : record_borrowed(&scratch, node);
    EACH (edge, node->deps)
        PUSH(&scratch, needs, edge->node->hash);
    if (!node->external)
        json_put(row, OUTLINE,
                 str_fmt(&scratch, "%s %s %.14g %s %s", node->name, node->version.text,
                         node->install.installed_at, strs_join(&scratch, needs, ","),
                         node_text(&scratch, node)));
    if (node_origin(node) == FROM_SOURCE && !borrowed.n)
        json_put(row, SEQUEL, str_fmt(&scratch, "0 %.0f", size));
    if (size >= 0)
        json_object_set_new(row, "size", json_integer((json_int_t)size));
    if (borrowed.n)
        json_object_set_new(row, "borrowed", json_texts(borrowed));
    json_object_update(row, body);
    json_decref(body);
    arena_free(&scratch);
    return json_seal(a, row);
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

bool row_outline(struct arena *a, const char *row, struct outline *out)
{
    const char *second = str_starts(row, JSON_SEAL) ? strchr(row, ',') : NULL,
               *value = second ? str_after(second, ",\"" OUTLINE "\":\"") : NULL;
    size_t length = value ? strcspn(value, "\"\\") : 0;
    /* What has an escape is left to the parser. */
    const char *sequel = value ? str_after(value + length, "\",\"" SEQUEL "\":\"") : NULL;
    if (!sequel || !*sequel)
        return false;
    char *rest = str_ndup(a, value, length), *fields[4];
    for (size_t i = 0; i < COUNT(fields); i++)
        fields[i] = strsep(&rest, " ");
    if (rest)
        *out = (struct outline){.name = fields[0],
                                .version = fields[1],
                                .installed_at = strtod(fields[2], NULL),
                                .size = strtod(sequel + 1, NULL),
                                .needs = str_split(a, fields[3], ","),
                                .text = rest};
    return rest;
}
