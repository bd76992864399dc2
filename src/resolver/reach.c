/* What could bring a package in, or set its variants, according to the index. */
#include "resolver/solver.h"

static void add_parent(struct solver *s, const char *name, const char *parent, strs *queue)
{
    strs *parents = map_get(&s->parents, name);
    if (!parents) {
        parents = NEW(s->arena, strs);
        map_put(s->arena, &s->parents, name, parents);
        PUSH(s->arena, *queue, name);
    }
    if (parent && (!parents->n || parents->at[parents->n - 1] != parent))
        PUSH(s->arena, *parents, parent);
}

static void add_children(struct solver *s, const char *name, strs *queue)
{
    struct repos *repos = s->problem->repos;
    const struct pkg *p =
        repos_indexed(repos, name) ? map_get(&s->by_name, name) : pkg_get(s, name);
    if (p && p->loaded) {
        EACH (arc, p->arcs)
            add_parent(s, (*arc)->to->name, name, queue);
        return;
    }
    facts needs = repos_facts(s->arena, repos, FACT_NEEDS, name);
    EACH (fact, needs)
        add_parent(s, fact->value, name, queue);
    nodes installs = installs_of(s, name);
    EACH (install, installs)
        EACH (edge, (*install)->deps) {
            if (edge_is_solved(edge))
                add_parent(s, edge->node->name, name, queue);
            EACH (virtual, edge->virtuals)
                add_parent(s, *virtual, name, queue);
        }
}

/* The packages, among all that the roots may depend on, that may depend on `name`. */
static strs possible_parents(struct solver *s, const char *name)
{
    if (!s->parents.n) {
        strs queue = {0};
        s->rests_on_index = true;
        EACH (root, s->roots)
            add_parent(s, (*root)->name, NULL, &queue);
        for (size_t i = 0; i < queue.n; i++)
            add_children(s, queue.at[i], &queue);
    }
    const strs *parents = map_get(&s->parents, name);
    return parents ? *parents : (strs){0};
}

void encode_support(struct solver *s, struct pkg *p)
{
    lits ons = {0};
    strs parents = possible_parents(s, p->name);
    pkgs users = {0};
    EACH (name, parents)
        PUSH(s->arena, users, pkg_get(s, *name));
    EACH (apart, s->aparts)
        if (strs_has(parents, apart->tool))
            PUSH(s->arena, users, pkg_apart(s, apart));
    EACH (user, users) {
        struct arc *arc = arc_get(s, *user, p);
        if (arc) {
            PUSH(s->arena, p->support, arc);
            PUSH(s->arena, ons, arc->on);
        }
    }
    p->supported = true;
    logic_at_least_one(&s->logic, p->present, ons,
                       origin_add(s, (struct origin){.kind = ORIGIN_SUPPORT, .pkg = p}));
}

static void add_setters(struct solver *s, struct pkg *p, const char *as, const char *key, lits *out)
{
    strs parents = possible_parents(s, as);
    facts sets = repos_facts(s->arena, s->problem->repos, FACT_SETS, as);
    EACH (fact, sets)
        if (str_eq(fact->key, key) && strs_has(parents, fact->owner))
            PUSH(s->arena, *out, sets_lit(s, pkg_get(s, fact->owner), p, key));
}

/* That some dependency on `p`, or on a virtual that it provides, sets the variant. */
static lit set_lit(struct solver *s, struct pkg *p, const char *key)
{
    lits setters = {0};
    if (p == s->sole_root)
        return LIT_FALSE;
    add_setters(s, p, p->name, key, &setters);
    EACH (rule, p->recipe->provides)
        add_setters(s, p, provided_term(rule)->name, key, &setters);
    return logic_or(&s->logic, setters);
}

static bool is_set_now(struct solver *s, struct pkg *p, const char *key)
{
    struct spec terms = terms_about(s, p, true);
    EACH (term, terms.terms)
        if (term_setting(term, key))
            return true;
    for (size_t i = 0; i < s->at.queued; i++)
        EACH (need, s->queue.at[i]->needs) {
            if (need->arc->to == p && is_true(s, need->active) &&
                term_setting(dependency_term(need->dep), key))
                return true;
        }
    return false;
}

/* Called once a sticky variant has left its default, which takes someone who sets it. */
bool encode_sticky(struct solver *s, struct pkg *p, struct slot *slot)
{
    if (slot->sticky_encoded || is_set_now(s, p, slot->name))
        return false;
    lit set = set_lit(s, p, slot->name);
    uint32_t tag = origin_add(s, (struct origin){ORIGIN_STICKY, p, NULL, slot});
    for (size_t i = 0; i < slot->variant->defs.n; i++) {
        const struct variant_def *def = &slot->variant->defs.at[i];
        EACH (option, slot->options)
            if (def->sticky)
                CLAUSE(s, tag, NOT(p->built), NOT(slot->def_counts[i]), set,
                       default_lit(def, option));
    }
    slot->sticky_encoded = true;
    return true;
}
