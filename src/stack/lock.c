#include "stack/lock.h"

#include "graph/json.h"
#include "util/fs.h"

enum { LOCK_FORMAT = 1, DEEPEST = 1000 };

void locked_stack_finish(struct arena *a, struct locked_stack *stack)
{
    struct map seen = {0};
    nodes distinct = {0};
    EACH (root, stack->roots)
        if (map_add(a, &seen, (*root)->hash))
            PUSH(a, distinct, *root);
    stack->graph = graph_from_roots(a, distinct);
}

const struct node *locked_stack_root(const struct locked_stack *stack, const char *spec)
{
    for (size_t i = 0; i < stack->specs.n; i++)
        if (str_eq(stack->specs.at[i], spec))
            return stack->roots.at[i];
    return NULL;
}

static int compare_nodes(const void *x, const void *y)
{
    const struct node *p = *(const struct node *const *)x, *q = *(const struct node *const *)y;
    int order = strcmp(p->name, q->name);
    order = order ? order : version_compare(p->version, q->version);
    return order ? order : strcmp(p->hash, q->hash);
}

const char *lock_file_text(struct arena *a, const struct locked_stack *stack)
{
    json_t *roots = json_object(), *list = json_array();
    strs specs = {0};
    nodes all = {0};
    strs_extend(a, &specs, stack->specs);
    strs_sort(specs);
    EACH (spec, specs)
        json_put(roots, *spec, locked_stack_root(stack, *spec)->hash);
    EACH (node, stack->graph.all)
        PUSH(a, all, *node);
    SORT(all, compare_nodes);
    EACH (node, all)
        json_array_append_new(list, description_to_json(a, *node));
    return json_pretty(
        a, json_pack("{s:i, s:o, s:o}", "format", LOCK_FORMAT, "specs", roots, "nodes", list));
}

struct reading {
    struct arena *arena;
    struct map entries, nodes;
    size_t depth;
};

/* A node is known, as NULL, before its dependencies are read, so a cycle is a missing node. */
static const struct node *read_node(void *context, const char *hash)
{
    struct reading *r = context;
    const struct node **known = map_get(&r->nodes, hash);
    if (!known && r->depth < DEEPEST) {
        map_put(r->arena, &r->nodes, str_dup(r->arena, hash),
                known = NEW(r->arena, const struct node *));
        r->depth++;
        const struct node *node;
        if (node_from_json(r->arena, map_get(&r->entries, hash), read_node, r, &node) == NODE_READ)
            *known = node;
        r->depth--;
        if (*known && !node->external)
            node->here->state = NODE_TO_BUILD;
    }
    return known ? *known : NULL;
}

static bool read_stack(struct arena *a, const char *path, const json_t *value,
                       struct locked_stack *out, struct diag *d)
{
    struct reading r = {.arena = a};
    json_t *roots = json_object_get(value, "specs"), *list = json_object_get(value, "nodes");
    json_int_t format = json_integer_value(json_object_get(value, "format"));
    if (format > LOCK_FORMAT) {
        diag_input(d, "the lock %s has format %lld, and this hpcpkg knows only %d", path,
                   (long long)format, LOCK_FORMAT);
        return diag_hint(d, "use a newer hpcpkg; the file has not been touched");
    }
    if (format != LOCK_FORMAT || !json_is_object(roots))
        return diag_input(d, "%s is not a lock file", path);
    for (size_t i = 0; i < json_array_size(list); i++)
        map_put(a, &r.entries, str_or(json_get(a, json_array_get(list, i), "hash"), ""),
                json_array_get(list, i));
    for (void *i = json_object_iter(roots); i; i = json_object_iter_next(roots, i)) {
        const struct node *root =
            read_node(&r, str_or(json_string_value(json_object_iter_value(i)), ""));
        if (!root)
            return diag_input(d, "the lock %s is damaged: a node that `%s` needs is missing", path,
                              json_object_iter_key(i));
        PUSH(a, out->specs, str_dup(a, json_object_iter_key(i)));
        PUSH(a, out->roots, root);
    }
    locked_stack_finish(a, out);
    return true;
}

bool lock_file_read(struct arena *a, const char *path, struct locked_stack *out, struct diag *d)
{
    json_t *value;
    *out = (struct locked_stack){0};
    if (!json_read(path, &value, d)) {
        d->kind = DIAG_INPUT;
        return strstr(str_or(fs_read_or_null(a, path), ""), "\n<<<<<<< ")
                   ? diag_hint(
                         d,
                         "it has a merge conflict: take either side, and run `hpcpkg lock` again")
                   : false;
    }
    bool ok = read_stack(a, path, value, out, d);
    json_decref(value);
    return ok;
}
