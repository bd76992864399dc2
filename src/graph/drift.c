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
    EACH (dep, node->recipe->depends) {
        const struct term *term = &dep->spec.terms.at[0];
        const struct edge *edge = node_edge(node, term->name);
        if (dep->types != DEP_TEST && node_holds(node, dep->when) &&
            (!edge || ((edge->types & DEP_RUNTIME) && !node_matches(edge->node, term))))
            return true;
    }
    EACH (edge, node->deps)
        if (!is_needed_by(node, node->recipe->depends, edge) &&
            !(node->archive && is_needed_by(node, node->archive->depends, edge)))
            return true;
    return false;
}

bool recipe_has_drifted(struct arena *a, struct node *node)
{
    const struct recipe *recipe = node->recipe;
    const struct release *release = recipe ? recipe_release(recipe, node->version.text) : NULL;
    if (!release)
        return true;
    EACH (archive, release->archives)
        if (!node->archive && same_source(archive, &node->source))
            node->archive = archive;
    EACH (variant, recipe->variants)
        if (!node_variant_def(node, variant) != !choice_find(node->variants, variant->name))
            return true;
    EACH (rule, recipe->conflicts)
        if (node_holds(node, rule->when) && node_holds_spec(node, rule->specs.at))
            return true;
    const char *digest;
    struct diag ignored = {.arena = a};
    return (release->archives.n && !node->archive) || dependencies_changed(node) ||
           !identity_recipe_digest(a, node, &digest, &ignored) ||
           !str_eq(digest, node->recipe_digest);
}
