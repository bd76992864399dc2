#include "stack/file.h"

#include "recipe/load.h"
#include "spec/matrix.h"

#include <ctype.h>

enum { MOST_SPECS = 2000 };

struct expander {
    struct reader reader;
    struct stack_file *out;
    struct map seen;
};

static void add_spec(struct expander *e, const struct yaml *node, const struct spec *spec)
{
    struct arena *a = e->reader.arena;
    spec_list roots = spec_roots(a, spec);
    if (!roots.n)
        read_fail(&e->reader, node, "this spec is empty");
    EACH (root, roots) {
        if (!root->terms.at[0].name || root->terms.at[0].caret)
            read_fail(&e->reader, node, "`%s` does not start with a package's name",
                      spec_text(a, root));
        if (map_add(a, &e->seen, spec_text(a, root)))
            PUSH(a, e->out->specs, *root);
    }
    if (e->out->specs.n > MOST_SPECS)
        read_fail(&e->reader, node, "a stack has at most %d specs", MOST_SPECS);
}

static spec_list read_specs(struct reader *r, const struct yaml *list)
{
    spec_list specs = {0};
    yaml_nodes nodes = read_list(r, list);
    EACH (node, nodes)
        PUSH(r->arena, specs, str_eq((*node)->text, "") ? (struct spec){0} : load_spec(r, *node));
    return specs;
}

static void add_matrix(struct expander *e, const struct yaml *map)
{
    struct reader *r = &e->reader;
    struct arena *a = r->arena;
    VEC(spec_list) rows = {0};
    size_t count = 1;
    read_keys(r, map, "matrix exclude");
    yaml_nodes written = read_list(r, read_needed(r, map, "matrix")),
               exclusions = read_list(r, read_key(map, "exclude"));
    spec_list excluded = read_specs(r, read_key(map, "exclude"));
    bool *used = NEW_N(a, bool, excluded.n + 1);
    EACH (row, written) {
        PUSH(a, rows, read_specs(r, *row));
        count = r->failed ? 0 : count * rows.at[rows.n - 1].n;
        if (!count || count > MOST_SPECS)
            read_fail(r, *row, "a matrix has from 1 to %d combinations", MOST_SPECS);
    }
    for (size_t i = 0; i < count && !r->failed; i++) {
        spec_list pieces = {0};
        size_t stride = count;
        EACH (row, rows) {
            stride /= row->n;
            PUSH(a, pieces, row->at[i / stride % row->n]);
        }
        struct spec spec;
        if (!matrix_join(a, pieces, &spec, r->diag))
            read_blame(r, map);
        bool wanted = true;
        for (size_t j = 0; j < excluded.n; j++)
            if (matrix_excludes(a, &spec, &excluded.at[j])) {
                used[j] = true;
                wanted = false;
            }
        if (wanted && !r->failed)
            add_spec(e, map, &spec);
    }
    for (size_t j = 0; j < excluded.n && !r->failed; j++)
        if (!used[j])
            diag_warn(r->diag, "%s:%u: `%s` excludes nothing: no combination says so", e->out->path,
                      exclusions.at[j]->loc.line, spec_text(a, &excluded.at[j]));
}

const char *stack_lock_path(struct arena *a, const char *path)
{
    size_t cut = str_ends(path, ".yaml")  ? strlen(".yaml")
                 : str_ends(path, ".yml") ? strlen(".yml")
                                          : 0;
    return str_fmt(a, "%.*s.lock", (int)(strlen(path) - cut), path);
}

/* It becomes the name of a folder and of a modulefile, and a module system reads `default` and
 * `latest` as words of its own. */
static const char *read_name(struct reader *r, const struct yaml *node)
{
    enum { LONGEST = 64 };
    const char *name = read_text(r, node);
    bool is_plain = name && isalnum((unsigned char)*name) && strlen(name) <= LONGEST;
    for (const char *c = name; is_plain && *c; c++)
        is_plain = isalnum((unsigned char)*c) || strchr("._-", *c);
    if (name && !is_plain)
        read_fail(r, node,
                  "a stack's name is up to %d letters, digits, `.`, `_` and `-`, and starts with a "
                  "letter or a digit",
                  LONGEST);
    else if (name && (str_eq(name, "default") || str_eq(name, "latest") || str_ends(name, ".lua")))
        read_fail(r, node, "a module system would not take `%s` for the name of a stack", name);
    return name;
}

bool stack_file_read(struct arena *a, const char *path, struct config *config,
                     struct stack_file *out, struct diag *d)
{
    const struct yaml *document;
    struct expander e = {.reader = {.arena = a, .diag = d}, .out = out};
    *out = (struct stack_file){.path = path, .lockfile = stack_lock_path(a, path)};
    if (str_ends(path, ".lock"))
        return diag_input(d, "%s is a lock file; -f takes the stack file beside it", path);
    if (!yaml_load(a, path, &document, d))
        return false;
    struct stack_layer layer = {read_name(&e.reader, read_key(document, "name")), path, document};
    if (e.reader.failed || !config_merge_stack(a, config, layer, d))
        return false;
    const struct yaml *list = read_needed(&e.reader, document, "specs");
    yaml_nodes entries = read_list(&e.reader, list);
    EACH (item, entries) {
        if (read_key(*item, "matrix") || read_key(*item, "exclude")) {
            add_matrix(&e, *item);
        } else {
            struct spec spec = load_spec(&e.reader, *item);
            add_spec(&e, *item, &spec);
        }
    }
    if (!out->specs.n)
        read_fail(&e.reader, list ? list : document, "this stack has no specs");
    return !e.reader.failed;
}
