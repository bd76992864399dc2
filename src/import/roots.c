/* An environment's `specs`, with its `definitions` and matrices written out. */
#include "import/importer.h"

#include "spec/matrix.h"

#include <strings.h>

/* The first is a stack's limit. */
enum { MOST_SPECS = 2000, MOST_PIECES = 50000, DEEPEST = 64 };

/* A spec, or a part of one for a matrix, and the place that names its package. */
struct piece {
    struct spec spec;
    const struct yaml *at;
};
typedef VEC(struct piece) pieces;

struct expander {
    struct importer *im;
    yaml_nodes definitions;
    struct map used; /* their names */
    strs open;       /* the definitions that are being written out */
    size_t spent;
};

static void expand(struct expander *e, const struct yaml *node, const char *sigil, pieces *out);

static bool spend(struct expander *e, const struct yaml *node, size_t count)
{
    if (count <= MOST_PIECES - e->spent) {
        e->spent += count;
        return true;
    }
    leave_value(
        e->im, node,
        str_fmt(e->im->arena, "written out, the specs have more than %d parts", MOST_PIECES));
    return false;
}

static bool holds(struct importer *im, const struct yaml *definition)
{
    const char *when = str_or(text_of(im, read_key(definition, "when")), "true");
    if (strcasecmp(when, "true") != 0)
        leave_value(im, definition,
                    strcasecmp(when, "false") == 0
                        ? "its condition is false"
                        : "its condition is Python; if it holds, remove the `when`");
    return strcasecmp(when, "true") == 0;
}

/* `$name`, `$%name` or `$^name`. Several definitions of a name add up. */
static void expand_reference(struct expander *e, const struct yaml *node, const char *sigil,
                             pieces *out)
{
    struct arena *a = e->im->arena;
    const char *name = node->text + 1;
    bool defined = false;
    if (*name == '%' || *name == '^')
        sigil = str_ndup(a, name++, 1);
    if (strs_has(e->open, name) || e->open.n == DEEPEST) {
        leave_value(e->im, node, "its definition refers to itself, or is nested too deeply");
        return;
    }
    map_add(a, &e->used, name);
    PUSH(a, e->open, name);
    EACH (definition, e->definitions) {
        if ((*definition)->kind != YAML_MAP)
            continue;
        EACH (list, (*definition)->items) {
            if (!str_eq((*list)->key->text, name))
                continue;
            defined = true;
            if (holds(e->im, *definition))
                expand(e, *list, sigil, out);
        }
    }
    e->open.n--;
    if (!defined)
        leave_value(e->im, node, "nothing defines it");
}

static bool is_excluded(struct arena *a, const struct spec *spec, pieces exclusions)
{
    EACH (exclusion, exclusions)
        if (matrix_excludes(a, spec, &exclusion->spec))
            return true;
    return false;
}

static void expand_matrix(struct expander *e, const struct yaml *map, pieces *out)
{
    struct importer *im = e->im;
    struct arena *a = im->arena;
    yaml_nodes written = items_of(im, read_key(map, "matrix"));
    pieces exclusions = {0}, *rows = NEW_N(a, pieces, written.n + 1);
    size_t count = written.n > 0;
    leave_other_keys(im, map, "matrix exclude");
    expand(e, read_key(map, "exclude"), "", &exclusions);
    for (size_t i = 0; i < written.n; i++) {
        expand(e, written.at[i], "", &rows[i]);
        count = count * rows[i].n > MOST_PIECES ? MOST_PIECES + 1 : count * rows[i].n;
    }
    if (!count)
        leave_value(im, map, "one of its rows is empty");
    if (!spend(e, map, count))
        return;
    for (size_t i = 0; i < count; i++) {
        struct diag d = {.arena = a};
        struct piece whole = {.at = map};
        spec_list chosen = {0};
        for (size_t row = 0, stride = count; row < written.n; row++) {
            stride /= rows[row].n;
            const struct piece *piece = &rows[row].at[i / stride % rows[row].n];
            PUSH(a, chosen, piece->spec);
            if (piece->spec.terms.n && piece->spec.terms.at->name && !piece->spec.terms.at->caret)
                whole.at = piece->at;
        }
        if (!matrix_join(a, chosen, &whole.spec, &d))
            leave_out(im, map, "a combination of the matrix", "%s", d.message);
        else if (!is_excluded(a, &whole.spec, exclusions))
            PUSH(a, *out, whole);
    }
}

static void expand(struct expander *e, const struct yaml *node, const char *sigil, pieces *out)
{
    struct importer *im = e->im;
    struct piece piece = {.at = node};
    if (says_nothing(node) || !spend(e, node, 1))
        return;
    if (node->kind == YAML_LIST) {
        EACH (item, node->items)
            expand(e, *item, sigil, out);
    } else if (read_key(node, "matrix")) {
        size_t first = out->n;
        expand_matrix(e, node, out);
        for (size_t i = first; *sigil && i < out->n; i++)
            read_spack_spec(
                im, node, str_fmt(im->arena, "%s%s", sigil, spec_text(im->arena, &out->at[i].spec)),
                &out->at[i].spec);
    } else if (read_key(node, "specs")) {
        leave_other_keys(im, node, "specs");
        expand(e, read_key(node, "specs"), sigil, out);
    } else if (!text_of(im, node)) {
        return;
    } else if (*node->text == '$') {
        expand_reference(e, node, sigil, out);
    } else if (read_spack_spec(im, node, str_fmt(im->arena, "%s%s", sigil, node->text),
                               &piece.spec)) {
        PUSH(im->arena, *out, piece);
    }
}

static void leave_unused_definitions(struct expander *e)
{
    EACH (definition, e->definitions) {
        yaml_nodes lists = values_of(e->im, *definition);
        EACH (list, lists)
            if (!str_eq((*list)->key->text, "when") && !map_get(&e->used, (*list)->key->text))
                leave_value(e->im, *list, "no spec uses this definition");
    }
}

void import_roots(struct importer *im)
{
    struct arena *a = im->arena;
    struct expander e = {.im = im,
                         .definitions = items_of(im, read_key(im->sections, "definitions"))};
    struct map seen = {0};
    pieces all = {0};
    expand(&e, read_key(im->sections, "specs"), "", &all);
    leave_unused_definitions(&e);
    EACH (piece, all) {
        spec_list roots = spec_roots(a, &piece->spec);
        EACH (root, roots) {
            struct spec spec = fit_spec(im, piece->at, root, NULL);
            const char *text = spec_text(a, &spec);
            if (!spec.terms.n || !map_add(a, &seen, text))
                continue;
            if (im->specs.n < MOST_SPECS)
                PUSH(a, im->specs, text);
            else
                leave_out(im, piece->at, text, "a stack has at most %d specs", MOST_SPECS);
        }
    }
}
