#include "stack/lockfile.h"

#include "graph/json.h"
#include "host/platform.h"
#include "util/fs.h"
#include "util/stored.h"

static const struct stored_format FORMAT = {1, false};
enum { DEEPEST = 1000, LARGEST_LOCKFILE = 256 << 20 };

void locked_stack_finish(struct arena *a, struct locked_stack *stack)
{
    struct map seen = {0};
    nodes distinct = {0};
    EACH (root, stack->roots)
        if (map_add(a, &seen, (*root)->hash))
            PUSH(a, distinct, *root);
    for (size_t i = 0; i < stack->specs.n; i++)
        map_put(a, &stack->by_spec, stack->specs.at[i], stack->roots.at[i]);
    stack->graph = graph_from_roots(a, distinct);
}

const struct node *locked_stack_root(const struct locked_stack *stack, const char *spec)
{
    return map_get(&stack->by_spec, spec);
}

static int compare_nodes(const void *x, const void *y)
{
    const struct node *p = *(const struct node *const *)x, *q = *(const struct node *const *)y;
    int order = strcmp(p->name, q->name);
    order = order ? order : version_compare(p->version, q->version);
    return order ? order : strcmp(p->hash, q->hash);
}

const char *lockfile_text(struct arena *a, const struct locked_stack *stack)
{
    json_t *roots = json_object(), *list = json_array();
    strs specs = {0};
    nodes all = {0};
    strs_extend(a, &specs, stack->specs);
    strs_sort(specs);
    EACH (spec, specs)
        json_put(roots, *spec, locked_stack_root(stack, *spec)->hash);
    PUSH_ALL(a, all, stack->graph.all);
    SORT(all, compare_nodes);
    EACH (node, all)
        json_array_append_new(list, description_to_json(a, *node));
    return stored_text(a, FORMAT, json_pack("{s:o, s:o}", "specs", roots, "nodes", list));
}

struct reading {
    struct arena *arena;
    struct map entries, nodes;
    size_t depth;
    const json_t *altered;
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
        struct node *node;
        const json_t *entry = map_get(&r->entries, hash);
        enum node_reading reading = node_from_json(r->arena, entry, read_node, r, &node);
        *known = reading == NODE_READ ? node : NULL;
        r->altered = reading == NODE_ALTERED ? entry : r->altered;
        r->depth--;
        if (*known && !node->external)
            node->install.state = NODE_TO_BUILD;
    }
    return known ? *known : NULL;
}

bool lockfile_refuse_edit(const char *path, const char *label, struct diag *d)
{
    diag_input(d, "the lock %s has been edited: its %s does not match its hash", path, label);
    return diag_hint(d, "undo the edit, or start afresh with `hpcpkg lock --update all`; to change "
                        "a package, change the stack file and lock it again");
}

static bool refuse_entry(struct arena *a, const char *path, const json_t *entry, struct diag *d)
{
    const char *os = str_or(json_get(a, entry, "os"), ""), *own = platform_os(a);
    lockfile_refuse_edit(
        path, str_fmt(a, "%s@%s", json_get(a, entry, "name"), json_get(a, entry, "version")), d);
    if (!str_eq(os, own))
        diag_note(d, "the lock is for %s, and this host is %s", os, own);
    return false;
}

/* *spoilt says that it is a lock, and that its nodes are not to be had from it. */
static bool read_stack(struct arena *a, const char *path, const json_t *value,
                       struct locked_stack *out, bool *spoilt, struct diag *d)
{
    struct reading r = {.arena = a};
    json_t *roots = json_object_get(value, "specs"), *list = json_object_get(value, "nodes");
    if (!json_is_object(roots))
        return diag_input(d, "%s is not a lock file", path);
    for (size_t i = 0; i < json_array_size(list); i++)
        map_put(a, &r.entries, str_or(json_get(a, json_array_get(list, i), "hash"), ""),
                json_array_get(list, i));
    for (void *i = json_object_iter(roots); i; i = json_object_iter_next(roots, i)) {
        const struct node *root =
            read_node(&r, str_or(json_string_value(json_object_iter_value(i)), ""));
        *spoilt = !root;
        if (r.altered)
            return refuse_entry(a, path, r.altered, d);
        if (!root)
            return diag_input(d, "the lock %s is damaged: a node that `%s` needs is missing", path,
                              json_object_iter_key(i));
        PUSH(a, out->specs, str_dup(a, json_object_iter_key(i)));
        PUSH(a, out->roots, root);
    }
    locked_stack_finish(a, out);
    return true;
}

/* The first line that git has marked, or 0. */
static unsigned conflict_line(const char *text)
{
    for (unsigned line = 1; *text; line++) {
        if (str_starts(text, "<<<<<<<") || str_starts(text, "=======") ||
            str_starts(text, ">>>>>>>"))
            return line;
        text += strcspn(text, "\n");
        text += *text != 0;
    }
    return 0;
}

static bool read_file(struct arena *a, const char *path, struct locked_stack *out, bool *spoilt,
                      struct diag *d)
{
    json_t *value;
    *out = (struct locked_stack){.path = path};
    enum stored found = stored_read(path, FORMAT, &value, d);
    if (found == STORED_OK) {
        bool ok = read_stack(a, path, value, out, spoilt, d);
        json_decref(value);
        return ok;
    }
    struct buf text = {.arena = a};
    fs_read(path, LARGEST_LOCKFILE, &text, &(struct diag){.arena = a});
    struct loc loc = {path, conflict_line(buf_lines(&text)), 1};
    d->kind = DIAG_INPUT;
    if (found == STORED_NEWER)
        return diag_hint(d, "use a newer hpcpkg; the file has not been touched");
    *spoilt = loc.line;
    if (!loc.line)
        return false;
    diag_clear(d);
    diag_at(d, loc, "the lock has a merge conflict");
    return diag_hint(
        d,
        "take either side and run `hpcpkg lock` again, or start afresh with `hpcpkg lock --update all`");
}

bool lockfile_read(struct arena *a, const char *path, struct locked_stack *out, struct diag *d)
{
    return read_file(a, path, out, &(bool){false}, d);
}

bool lockfile_read_to_replace(struct arena *a, const char *path, struct locked_stack *out,
                              struct diag *d)
{
    bool spoilt = false;
    if (read_file(a, path, out, &spoilt, d))
        return true;
    *out = (struct locked_stack){.path = path};
    if (spoilt)
        diag_clear(d);
    return spoilt;
}
