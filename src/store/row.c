#include "store/row.h"

#include "graph/json.h"

#include <stdlib.h>

/* Its value is NAME VERSION INSTALLED_AT NEED,NEED,... TEXT. */
#define OUTLINE "outline"

const char *row_from_node(struct arena *a, const struct node *node)
{
    struct arena scratch = {0};
    json_t *row = json_object(), *body = node_to_json(&scratch, node);
    strs needs = {0};
    EACH (edge, node->deps)
        PUSH(&scratch, needs, edge->node->hash);
    if (!node->external)
        json_put(row, OUTLINE,
                 str_fmt(&scratch, "%s %s %.14g %s %s", node->name, node->version.text,
                         node->here->installed_at, strs_join(&scratch, needs, ","),
                         node_text(&scratch, node)));
    json_object_update(row, body);
    json_decref(body);
    arena_free(&scratch);
    return json_seal(a, row);
}

bool rows_agree(const char *x, const char *y)
{
    static const char *const keys[] = {"requested", "installed_at", "owed_checks"};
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

bool row_outline(struct arena *a, const char *row, struct outline *out)
{
    const char *second = str_starts(row, JSON_SEAL) ? strchr(row, ',') : NULL,
               *value = second ? str_after(second, ",\"" OUTLINE "\":\"") : NULL;
    size_t length = value ? strcspn(value, "\"\\") : 0;
    if (!value || value[length] != '"') /* what has an escape is left to the parser */
        return false;
    char *rest = str_ndup(a, value, length), *fields[4];
    for (size_t i = 0; i < COUNT(fields); i++)
        fields[i] = strsep(&rest, " ");
    if (rest)
        *out = (struct outline){fields[0], fields[1], strtod(fields[2], NULL),
                                str_split(a, fields[3], ","), rest};
    return rest;
}
