#include "graph/match.h"

#include "graph/target.h"
#include "graph/toolchain.h"
#include "shim/line.h"

static bool has_all(strs have, strs wanted)
{
    EACH (value, wanted)
        if (!strs_has(have, *value))
            return false;
    return true;
}

static bool choice_matches(const struct choice *choice, const struct setting *s)
{
    if (choice->kind == VARIANT_BOOL)
        return s->truth && strs_has(choice->values, s->truth == TRUTH_ON ? "true" : "false");
    if (choice->kind == VARIANT_SET && str_eq(s->text, "none"))
        return !choice->values.n;
    return s->text && has_all(choice->values, s->values);
}

bool platform_matches(const struct node *node, const struct setting *s)
{
    const char *name = str_after(s->key, HOST_KEY);
    const struct choice *fact = name ? choice_find(node->host, name) : NULL;
    EACH (value, s->values) {
        if (name && str_eq(*value, fact ? fact->values.at[0] : "none"))
            return true;
        if (str_eq(s->key, "target") && target_matches(node->target, target_host_arch(), *value))
            return true;
        if (str_eq(s->key, "os") && str_eq(*value, node->os))
            return true;
        if (str_eq(s->key, "platform") && str_eq(*value, "linux"))
            return true;
    }
    return false;
}

bool node_matches_setting(const struct node *node, const struct setting *s)
{
    const struct choice *choice = choice_find(node->variants, s->key);
    if (choice)
        return choice_matches(choice, s);
    if (!spec_is_flag_key(s->key))
        return platform_matches(node, s);
    choice = choice_find(node->flags, s->key);
    return s->text && words_contain(choice ? choice->values : (strs){0}, s->values);
}

bool compiler_matches(const struct node *compiler, const char *name, version_set versions)
{
    return compiler && str_eq(compiler->name, name) &&
           versions_contain(versions, compiler->version);
}

bool toolchain_matches(struct toolchain t, const struct term *term)
{
    if (term->compiler && (!compiler_matches(t.compiler, term->compiler, term->compiler_versions) ||
                           (term->compiler_hash && !str_eq(t.compiler->hash, term->compiler_hash))))
        return false;
    return !term->fortran || compiler_matches(toolchain_compiler(t, LANG_FORTRAN), term->fortran,
                                              term->fortran_versions);
}

static bool provides(const struct node *node, const struct term *term)
{
    EACH (offer, node->provides.terms)
        if (str_eq(offer->name, term->name) && versions_overlap(offer->versions, term->versions))
            return true;
    return false;
}

bool node_matches(const struct node *node, const struct term *term)
{
    bool virtual = term->name && !str_eq(term->name, node->name);
    if (virtual ? !provides(node, term) : !versions_contain(term->versions, node->version))
        return false;
    EACH (setting, term->settings)
        if (!node_matches_setting(node, setting))
            return false;
    return toolchain_matches(node->toolchain, term) &&
           (!term->hash || (node->hash && str_starts(node->hash, term->hash)));
}

bool node_holds_spec(const struct node *node, const struct spec *spec)
{
    EACH (term, spec->terms) {
        const struct node *subject = node;
        if (term->name && !str_eq(term->name, node->name)) {
            const struct edge *edge = node_edge(node, term->name);
            if (!edge)
                return false;
            subject = edge->node;
        }
        if (!node_matches(subject, term))
            return false;
    }
    return true;
}

bool node_holds(const struct node *node, cond when)
{
    EACH (way, when) {
        bool holds = node_holds_spec(node, &way->all);
        EACH (excluded, way->none)
            holds = holds && !node_holds_spec(node, excluded);
        if (holds)
            return true;
    }
    return !when.n;
}

struct spec node_provisions(struct arena *a, const struct node *node, const struct recipe *recipe)
{
    struct spec offers = {0};
    EACH (rule, recipe->provides)
        if (node_holds(node, rule->when))
            PUSH(a, offers.terms, *provided_term(rule));
    return offers;
}

static bool matches_below(struct arena *a, const struct node *node, const struct term *term)
{
    nodes all = node_and_closure(a, node, DEP_ANY);
    EACH (each, all) {
        if (each != all.at && node_matches(*each, term))
            return true;
        EACH (edge, (*each)->built_with)
            if (node_matches(edge->node, term))
                return true;
    }
    return false;
}

/* `fabrics=ofi` finds what has that fabric, whatever else it has. */
static struct term as_stated(struct arena *a, const struct term *term)
{
    struct term stated = *term;
    memset(&stated.settings, 0, sizeof stated.settings);
    EACH (setting, term->settings)
        if (!setting->implied)
            PUSH(a, stated.settings, *setting);
    return stated;
}

bool node_satisfies(struct arena *a, const struct node *node, const struct spec *query)
{
    bool fits = true;
    EACH (term, query->terms) {
        const struct term stated = as_stated(a, term);
        if (term->caret)
            fits = fits && matches_below(a, node, &stated);
        else if (fits && term != query->terms.at)
            return true;
        else
            fits = node_matches(node, &stated);
    }
    return fits;
}

bool node_wants_network(const struct node *node)
{
    const struct recipe *recipe = node->today.recipe;
    return recipe && recipe->build.network && node_holds(node, recipe->build.network_when);
}
