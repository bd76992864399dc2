/* An environment's `specs`, with its `definitions` and matrices written out. */
#include "import/importer.h"

#include "spec/matrix.h"

#include <strings.h>

/* MOST_SPECS is a stack's limit. */
enum { MOST_SPECS = 2000, MOST_PIECES = 50000, DEEPEST = 64 };
/* Of the specs as they are written out, and of the exclusions, once for each combination. */
enum { MOST_BYTES = 1 << 20, MOST_BYTES_COMPARED = 16 << 20 };

/* A spec, or a part of one for a matrix, and the place that names its package. */
struct piece {
    struct spec spec;
    const struct yaml *at;
    size_t bytes;
};
typedef VEC(struct piece) pieces;

struct expander {
    struct importer *im;
    yaml_nodes definitions;
    struct map used; /* their names */
    strs open;       /* the definitions that are being written out */
    size_t spent, bytes, bytes_compared;
};

static void expand(struct expander *e, const struct yaml *node, const char *sigil, pieces *out);

/* False, with the node left out, if that would pass a limit. */
static bool spend(struct expander *e, const struct yaml *node, size_t count, size_t bytes,
                  size_t compared)
{
    struct arena *a = e->im->arena;
    if (count > MOST_PIECES - e->spent)
        leave_value(e->im, node,
                    str_fmt(a, "written out, the specs have more than %d parts", MOST_PIECES));
    else if (bytes > MOST_BYTES - e->bytes)
        leave_value(
            e->im, node,
            str_fmt(a, "written out, the specs pass the limit of %d MiB", MOST_BYTES >> 20));
    else if (compared > MOST_BYTES_COMPARED - e->bytes_compared)
        leave_value(
            e->im, node,
            str_fmt(a, "written out for each combination, the exclusions pass the limit of %d MiB",
                    MOST_BYTES_COMPARED >> 20));
    else {
        e->spent += count;
        e->bytes += bytes;
        e->bytes_compared += compared;
        return true;
    }
    return false;
}

static size_t bytes_of(pieces list)
{
    size_t bytes = 0;
    EACH (piece, list)
        bytes += piece->bytes;
    return bytes;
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

static bool is_excluded(const struct spec *spec, pieces exclusions)
{
    struct arena scratch = {0};
    bool found = false;
    EACH (exclusion, exclusions)
        found = found || matrix_excludes(&scratch, spec, &exclusion->spec);
    arena_free(&scratch);
    return found;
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
    size_t bytes = 0;
    for (size_t i = 0; count && i < written.n; i++)
        bytes += count / rows[i].n * bytes_of(rows[i]);
    if (!spend(e, map, count, bytes, count * bytes_of(exclusions)))
        return;
    for (size_t i = 0; i < count; i++) {
        struct diag d = {.arena = a};
        struct piece whole = {.at = map};
        spec_list chosen = {0};
        for (size_t row = 0, stride = count; row < written.n; row++) {
            stride /= rows[row].n;
            const struct piece *piece = &rows[row].at[i / stride % rows[row].n];
            PUSH(a, chosen, piece->spec);
            whole.bytes += piece->bytes;
            if (piece->spec.terms.n && piece->spec.terms.at->name && !piece->spec.terms.at->caret)
                whole.at = piece->at;
        }
        if (!matrix_join(a, chosen, &whole.spec, &d))
            leave_out(im, map, "a combination of the matrix", "%s", d.message);
        else if (!is_excluded(&whole.spec, exclusions))
            PUSH(a, *out, whole);
    }
}

static void expand(struct expander *e, const struct yaml *node, const char *sigil, pieces *out)
{
    struct importer *im = e->im;
    if (says_nothing(node))
        return;
    struct piece piece = {.at = node,
                          .bytes = node->kind == YAML_TEXT ? strlen(node->text) + 1 : 0};
    if (!spend(e, node, 1, piece.bytes, 0))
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

/* NULL if nothing is left. Fitting takes many times the memory of its result. */
static const char *fitted_text(struct importer *im, const struct yaml *at, const struct spec *root)
{
    struct arena scratch = {0};
    struct importer passing = *im;
    passing.arena = &scratch;
    passing.left_out = (omissions){0};
    passing.said = (struct map){0};
    struct spec spec = fit_spec(&passing, at, root, NULL);
    const char *text = spec.terms.n ? str_dup(im->arena, spec_text(&scratch, &spec)) : NULL;
    EACH (each, passing.left_out)
        add_omission(im, *each);
    arena_free(&scratch);
    return text;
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
            const char *text = fitted_text(im, piece->at, root);
            if (!text || !map_add(a, &seen, text))
                continue;
            if (im->specs.n < MOST_SPECS)
                PUSH(a, im->specs, text);
            else
                leave_out(im, piece->at, text, "a stack has at most %d specs", MOST_SPECS);
        }
    }
}
