/* The pieces that every section of a recipe is made of: specs, conditions, lists and templates. */
#include "recipe/load.h"
#include "recipe/template.h"
#include "util/pattern.h"

enum { MAX_WAYS = 256, BYTES_PER_SPEC_BYTE = 64, MOST_PATTERN_PARTS = 1000 };

struct spec load_spec(struct reader *r, const struct yaml *node)
{
    struct spec spec = {0};
    const char *text = read_text(r, node);
    if (!text || !read_spend(r, node, strnlen(text, SPEC_MAX_LENGTH) * BYTES_PER_SPEC_BYTE))
        return spec;
    if (!spec_parse(r->arena, text, &spec, r->diag))
        read_blame(r, node);
    EACH (term, spec.terms)
        EACH (setting, term->settings)
            if (setting->propagate && read_fail(r, node, "`%s` propagates only in a request",
                                                setting_text(r->arena, setting)))
                diag_hint(
                    r->diag,
                    "for every package, set it under `packages: {all: ...}` in the configuration");
    return r->failed ? (struct spec){0} : spec;
}

static size_t way_bytes(const struct way *way)
{
    return sizeof *way + way->all.terms.n * sizeof(struct term) + way->none.n * sizeof(struct spec);
}

bool load_spend_cond(struct reader *r, const struct yaml *node, cond when)
{
    EACH (way, when)
        read_spend(r, node, way_bytes(way));
    return !r->failed;
}

static struct way join_ways(struct arena *a, const struct way *x, const struct way *y)
{
    if (!x->all.terms.n && !x->none.n)
        return *y;
    struct way both = {0};
    const struct way *const parts[] = {x, y};
    for (size_t i = 0; i < COUNT(parts); i++) {
        PUSH_ALL(a, both.all.terms, parts[i]->all.terms);
        PUSH_ALL(a, both.none, parts[i]->none);
    }
    return both;
}

cond load_cond(struct reader *r, cond outer, const struct yaml *when, const struct yaml *unless)
{
    if (!when && !unless)
        return outer;
    struct way own = {0};
    yaml_nodes excluded = read_list(r, unless), options = read_list(r, when);
    EACH (node, excluded)
        PUSH(r->arena, own.none, load_spec(r, *node));
    if (!options.n)
        PUSH(r->arena, options, NULL);
    if (!outer.n)
        PUSH(r->arena, outer, (struct way){0});
    cond all = {0};
    if (options.n * outer.n > MAX_WAYS)
        read_fail(r, when, "this condition has more than the limit of %d alternatives", MAX_WAYS);
    for (size_t i = 0; i < options.n && !r->failed; i++) {
        own.all = load_spec(r, options.at[i]);
        EACH (way, outer)
            if (read_spend(r, when ? when : unless, 2 * (way_bytes(way) + way_bytes(&own))))
                PUSH(r->arena, all, join_ways(r->arena, way, &own));
    }
    return all;
}

static void add_items(struct reader *r, const struct yaml *list, const char *keys, cond outer,
                      items *out)
{
    yaml_nodes nodes = read_list(r, list);
    EACH (each, nodes) {
        const struct yaml *node = *each, *group = read_key(node, "group");
        if (node->kind == YAML_MAP)
            read_keys(r, node, group ? "group when unless" : keys);
        cond when = load_cond(r, outer, read_key(node, "when"), read_key(node, "unless"));
        if (group)
            add_items(r, group, keys, when, out);
        else if (load_spend_cond(r, node, when))
            PUSH(r->arena, *out, {node, when});
    }
}

items load_items(struct reader *r, const struct yaml *list, const char *keys)
{
    items found = {0};
    if (list)
        add_items(r, list, str_fmt(r->arena, "%s when unless group", keys), (cond){0}, &found);
    return found;
}

const struct yaml *load_shorthand(struct reader *r, const struct item *item, const char *key)
{
    return item->node->kind == YAML_MAP ? read_needed(r, item->node, key) : item->node;
}

static const char *accept_name(void *context, struct template_name name, struct diag *d)
{
    const struct recipe *recipe = context;
    if (!str_eq(name.scope, "variants") || recipe_variant(recipe, name.subject))
        return "";
    diag_input(d, "%s has no variant `%s`", recipe->name, name.subject);
    diag_suggest(d, name.subject, recipe_variant_names(d->arena, recipe), "its variants");
    return NULL;
}

const char *load_template(struct reader *r, const struct recipe *recipe, const struct yaml *node)
{
    const char *text = read_text(r, node), *unused;
    if (text && !r->failed &&
        !template_expand(r->arena, text, accept_name, (void *)recipe, &unused, r->diag))
        read_blame(r, node);
    return text;
}

strs load_templates(struct reader *r, const struct recipe *recipe, const struct yaml *list)
{
    strs texts = {0};
    yaml_nodes nodes = read_list(r, list);
    EACH (node, nodes)
        PUSH(r->arena, texts, load_template(r, recipe, *node));
    return texts;
}

const char *load_pattern(struct reader *r, const struct yaml *node)
{
    const char *text = read_text(r, node);
    if (!text)
        return NULL;
    size_t parts = pattern_size(text, MOST_PATTERN_PARTS);
    if (parts > MOST_PATTERN_PARTS)
        read_fail(
            r, node,
            "this pattern, with its repeats and anchors, is larger than the limit of %d parts",
            MOST_PATTERN_PARTS);
    /* A pattern with substitutions is checked when it is used. */
    bool checkable = read_spend(r, node, parts * parts) && !strstr(text, "${");
    const char *problem = checkable ? pattern_problem(r->arena, text) : NULL;
    if (problem)
        read_fail(r, node, "not an extended regular expression: %s", problem);
    return text;
}
