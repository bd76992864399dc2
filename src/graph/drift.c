#include "graph/drift.h"

#include "graph/identity.h"
#include "graph/match.h"
#include "graph/private.h"

static bool same_source(const struct archive *archive, const struct source *source)
{
    return archive->git
               ? source->git && (!archive->commit || str_eq(archive->commit, source->commit))
               : str_eq(archive->sha256, source->sha256);
}

/* The types that the recipe gives the edge today; 0 if it has no such edge. */
static unsigned types_today(const struct node *node, const struct recipe *recipe,
                            const struct edge *edge)
{
    const struct archive *archive = drift_find_archive(node, recipe);
    const dependencies lists[] = {recipe->depends, archive ? archive->depends : (dependencies){0}};
    unsigned types = 0;
    for (size_t i = 0; i < COUNT(lists); i++)
        EACH (dep, lists[i]) {
            const char *name = dependency_term(dep)->name;
            if (edge_answers_to(edge, name) && node_edge(node, name) == edge &&
                node_holds(node, dep->when))
                types |= dep->types;
        }
    return types & ~(unsigned)DEP_TEST;
}

static enum drift drift_of_edges(const struct node *node, const struct recipe *recipe)
{
    const edges lists[] = {node->deps, node->built_with};
    enum drift drift = DRIFT_NONE;
    for (size_t i = 0; i < COUNT(lists); i++)
        EACH (edge, lists[i]) {
            unsigned then = edge->types & ~(unsigned)DEP_TEST,
                     now = types_today(node, recipe, edge);
            if ((now & DEP_RUNTIME) && !(then & DEP_RUNTIME))
                return DRIFT_NEEDS;
            if (now != then && then != DEP_COMPILER)
                drift = DRIFT_RECIPE;
        }
    return drift;
}

bool drift_lacks_needs(const struct node *node, const struct recipe *recipe)
{
    return node->built_with.n && drift_of_edges(node, recipe) == DRIFT_NEEDS;
}

static bool dependencies_changed(const struct node *node)
{
    EACH (dep, node->today.recipe->depends) {
        const struct term *term = dependency_term(dep);
        const struct edge *edge = node_edge(node, term->name);
        /* Of an install's build-only dependencies too little is known to match them. */
        bool whole = edge && (!node->built_with.n || (edge->types & DEP_RUNTIME));
        if (dep->types != DEP_TEST && node_holds(node, dep->when) &&
            (edge ? whole && !node_matches(edge->node, term) : !dep->implied))
            return true;
    }
    return false;
}

static bool variants_changed(const struct node *node)
{
    EACH (variant, node->today.recipe->variants) {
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
    EACH (rule, node->today.recipe->conflicts)
        if (node_holds(node, rule->when) && node_holds_spec(node, rule->specs.at))
            return true;
    EACH (rule, node->today.recipe->requirements) {
        size_t met = 0;
        EACH (spec, rule->specs)
            met += node_holds_spec(node, spec);
        if (node_holds(node, rule->when) && (!met || (rule->one_of && met > 1)))
            return true;
    }
    return false;
}

/* Whether the recipe no longer provides something that the node does. */
static bool provisions_changed(struct arena *a, const struct node *node)
{
    struct spec offers = node_provisions(a, node, node->today.recipe);
    strs now = {0};
    EACH (term, offers.terms)
        PUSH(a, now, term_text(a, term));
    EACH (term, node->provides.terms)
        if (!strs_has(now, term_text(a, term)))
            return true;
    return false;
}

const struct archive *drift_find_archive(const struct node *node, const struct recipe *recipe)
{
    const struct release *release = recipe ? recipe_release(recipe, node->version.text) : NULL;
    if (release)
        EACH (archive, release->archives)
            if (same_source(archive, node_source(node)))
                return archive;
    return NULL;
}

static bool builds_otherwise(struct arena *a, const struct node *node)
{
    const char *digest;
    return variants_changed(node) || breaks_rules(node) || provisions_changed(a, node) ||
           dependencies_changed(node) ||
           !identity_recipe_digest(a, node, &digest, &(struct diag){.arena = a}) ||
           !str_eq(digest, node->recipe_digest);
}

const struct node *drift_with_recipe(struct arena *a, const struct node *node,
                                     const struct recipe *recipe, strs site_args)
{
    struct node *copy = node_copy(a, node);
    copy->today.recipe = recipe;
    copy->today.archive = drift_find_archive(node, recipe);
    copy->today.site_args = site_args;
    return copy;
}

enum drift drift_of(const struct node *node, const struct recipe *recipe, strs site_args)
{
    const struct release *release = recipe ? recipe_release(recipe, node->version.text) : NULL;
    if (!release)
        return recipe ? DRIFT_VERSION_GONE : DRIFT_RECIPE_GONE;
    if (release->archives.n && !drift_find_archive(node, recipe))
        return DRIFT_SOURCE;
    struct arena scratch = {0};
    enum drift drift = drift_of_edges(node, recipe);
    if (!drift && builds_otherwise(&scratch, drift_with_recipe(&scratch, node, recipe, site_args)))
        drift = DRIFT_RECIPE;
    arena_free(&scratch);
    return drift;
}

static const struct node *as_declared_now(struct arena *a, const struct node *compiler)
{
    if (!compiler || compiler->hash || !compiler->install.prefix)
        return compiler;
    struct node *copy = node_copy(a, compiler);
    copy->env = compiler->today.env;
    return copy;
}

const struct node *drift_describe_again(struct arena *a, const struct node *node)
{
    struct node *again = node_copy(a, node);
    again->toolchain = (struct toolchain){as_declared_now(a, node->toolchain.compiler),
                                          as_declared_now(a, node->toolchain.fortran)};
    return node->today.recipe && identity_assign(a, again, &(struct diag){.arena = a}) ? again
                                                                                       : NULL;
}

enum drift drift_of_build(const struct node *node)
{
    const struct today *today = &node->today;
    const struct node *compiler = node->toolchain.compiler;
    enum drift drift =
        drift_of(node, today->recipe_is_gone ? NULL : today->recipe, today->site_args);
    /* Neither the node nor this host may know what its compiler was declared with. */
    if (drift || (node->incomplete && compiler && !compiler->install.prefix))
        return drift;
    struct arena scratch = {0};
    const struct node *again = drift_describe_again(&scratch, node);
    /* Only a host that has the compiler knows the values of its `env`, and no other can build with
     * it. */
    bool same = again && (node_has_withheld(again) ? str_eq(identity_public(&scratch, again),
                                                            identity_public(&scratch, node))
                                                   : str_eq(again->hash, node->hash));
    drift = same ? DRIFT_NONE : DRIFT_EXPORTS;
    arena_free(&scratch);
    return drift;
}

const char *drift_text(struct arena *a, const struct node *node, enum drift drift)
{
    static const char *const around[][2] = {
        [DRIFT_RECIPE_GONE] = {"", " has no recipe any more"},
        [DRIFT_VERSION_GONE] = {"the recipe no longer lists ", ""},
        [DRIFT_SOURCE] = {"the recipe gives another source for ", ""},
        [DRIFT_NEEDS] = {"", " now needs at run time a package that it only had for its build"},
        [DRIFT_RECIPE] = {"the recipe, patches or site `args` of ", " have changed"},
        [DRIFT_EXPORTS] = {"", " would get another hash: what its dependencies or compiler export "
                               "has changed, or the lock was edited"}};
    return drift ? str_fmt(a, "%s%s%s", around[drift][0], node_label(a, node), around[drift][1])
                 : NULL;
}
