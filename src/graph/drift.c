#include "graph/drift.h"

#include "graph/identity.h"
#include "graph/match.h"

static bool same_source(const struct archive *archive, const struct source *source)
{
    return archive->git
               ? source->git && (!archive->commit || str_eq(archive->commit, source->commit))
               : str_eq(archive->sha256, source->sha256);
}

static bool is_needed_by(const struct node *node, dependencies depends, const struct edge *edge)
{
    EACH (dep, depends)
        if (node_edge(node, dep->spec.terms.at[0].name) == edge && node_holds(node, dep->when))
            return true;
    return false;
}

static bool dependencies_changed(const struct node *node)
{
    EACH (dep, node->here->recipe->depends) {
        const struct term *term = &dep->spec.terms.at[0];
        const struct edge *edge = node_edge(node, term->name);
        /* Of an install's build-only dependencies too little is known to match them. */
        bool whole = edge && (node->here->state == NODE_TO_BUILD || (edge->types & DEP_RUNTIME));
        if (dep->types != DEP_TEST && node_holds(node, dep->when) &&
            (!edge || (whole && !node_matches(edge->node, term))))
            return true;
    }
    EACH (edge, node->deps)
        if (!is_needed_by(node, node->here->recipe->depends, edge) &&
            !(node->here->archive && is_needed_by(node, node->here->archive->depends, edge)))
            return true;
    return false;
}

static bool variants_changed(const struct node *node)
{
    EACH (variant, node->here->recipe->variants) {
        const struct variant_def *def = node_variant_def(node, variant);
        const struct choice *choice = choice_find(node->variants, variant->name);
        if (!def != !choice)
            return true;
        for (size_t i = 0; def && def->values.n && i < choice->values.n; i++)
            if (!strs_has(def->values, choice->values.at[i]))
                return true;
    }
    return false;
}

static bool breaks_rules(const struct node *node)
{
    EACH (rule, node->here->recipe->conflicts)
        if (node_holds(node, rule->when) && node_holds_spec(node, rule->specs.at))
            return true;
    EACH (rule, node->here->recipe->requirements) {
        size_t met = 0;
        EACH (spec, rule->specs)
            met += node_holds_spec(node, spec);
        if (node_holds(node, rule->when) && (!met || (rule->one_of && met > 1)))
            return true;
    }
    return false;
}

/* Whether it no longer provides something that it did. */
static bool provisions_changed(struct arena *a, const struct node *node)
{
    strs now = {0};
    EACH (rule, node->here->recipe->provides)
        if (node_holds(node, rule->when))
            PUSH(a, now, term_text(a, rule->specs.at[0].terms.at));
    EACH (term, node->provides.terms)
        if (!strs_has(now, term_text(a, term)))
            return true;
    return false;
}

bool recipe_has_drifted(struct arena *a, const struct node *node)
{
    const struct recipe *recipe = node->here->recipe;
    const struct release *release = recipe ? recipe_release(recipe, node->version.text) : NULL;
    if (!release)
        return true;
    EACH (archive, release->archives)
        if (!node->here->archive && same_source(archive, node_source(node)))
            node->here->archive = archive;
    const char *digest;
    struct diag ignored = {.arena = a};
    return (release->archives.n && !node->here->archive) || variants_changed(node) ||
           breaks_rules(node) || provisions_changed(a, node) || dependencies_changed(node) ||
           !identity_recipe_digest(a, node, &digest, &ignored) ||
           !str_eq(digest, node->recipe_digest);
}
