/* A recipe's dependencies, conflicts and requirements. They bind only a package that is built. */
#include "resolver/solver.h"

static void add_needs(struct solver *s, struct pkg *p, dependencies depends, lit guard)
{
    EACH (dep, depends) {
        if (dep->types == DEP_TEST && !(s->problem->tests && p->root))
            continue;
        if (dep->implied && !repos_holder(s->problem->repos, dependency_term(dep)->name))
            continue;
        struct arc *arc = arc_get(s, p, pkg_for(s, p, dependency_term(dep)->name));
        if (!dep->when.n)
            PUSH(s->arena, p->needs, {dep, NULL, arc, guard});
        EACH (way, dep->when)
            PUSH(s->arena, p->needs, {dep, way, arc, guard});
    }
}

/* Puts the arcs in the recipe's order, which those that were promised earlier have upset. */
static void order_arcs(struct solver *s, struct pkg *p)
{
    size_t placed = 0;
    s->visits++;
    EACH (need, p->needs) {
        if (need->arc->to->visit == s->visits)
            continue;
        need->arc->to->visit = s->visits;
        size_t from = placed;
        while (p->arcs.at[from] != need->arc)
            from++;
        p->arcs.at[from] = p->arcs.at[placed];
        p->arcs.at[placed++] = need->arc;
    }
}

/* Makes the arcs. Until encode_directives, a need's `active` lacks its condition. */
void declare_needs(struct solver *s, struct pkg *p)
{
    add_needs(s, p, p->recipe->depends, p->built);
    EACH (pick, p->picks)
        if (pick->archive && pick->archive->depends.n)
            add_needs(s, p, pick->archive->depends, logic_both(&s->logic, p->built, pick->is));
    EACH (candidate, p->candidates)
        EACH (edge, candidate->node->deps) {
            if (!edge_is_solved(edge))
                continue;
            arc_get(s, p, pkg_for(s, p, edge->node->name));
            EACH (name, edge->virtuals)
                arc_get(s, p, pkg_get(s, *name));
        }
    order_arcs(s, p);
}

/* Keeping a variant's default can force an old version on a package that is met later and wants
 * another value. So such a variant is decided last, even if that means taking decisions back. */
static void contest(struct solver *s, struct pkg *p, const struct term *term)
{
    EACH (setting, term->settings) {
        struct slot *slot = slot_find(p, setting->key);
        if (!slot || !slot->variant || slot->contested)
            continue;
        EACH (def, slot->variant->defs) {
            if (def->kind == VARIANT_BOOL)
                slot->contested |= strs_has(def->defaults, "true") != (setting->truth == TRUTH_ON);
            else if (def->kind == VARIANT_SET && str_eq(setting->text, "none"))
                slot->contested |= def->defaults.n > 0;
            else
                EACH (value, setting->values)
                    slot->contested |= !strs_has(def->defaults, *value);
        }
        EACH (option, slot->options) {
            size_t level = sat_decision_level(&s->logic.sat, option->on);
            if (level && slot->contested && !p->root)
                sat_backtrack(&s->logic.sat, level - 1);
        }
    }
}

static bool speaks_of(const struct way *way, const char *name)
{
    EACH (term, way->all.terms)
        if (str_eq(term->name, name))
            return true;
    return false;
}

static void encode_need(struct solver *s, struct pkg *p, struct need *need, uint32_t tag)
{
    const struct spec *spec = &need->dep->spec;
    struct pkg *to = need->arc->to;
    if (need->way)
        need->active = logic_both(&s->logic, need->active, way_lit(s, p, need->way));
    if (need->active == LIT_FALSE)
        return;
    /* `x when ^x` only narrows an edge that something else has made. */
    if (!need->way || to->virtual || !speaks_of(need->way, to->name)) {
        CLAUSE(s, tag, NOT(need->active), need->arc->on);
        PUSH(s->arena, need->arc->causes, need->active);
    }
    if (!term_is_bare(&spec->terms.at[0]))
        CLAUSE(s, tag, NOT(need->active), match_lit(s, to, &spec->terms.at[0]));
    if (spec->terms.at[0].settings.n && to->loaded)
        contest(s, to, &spec->terms.at[0]);
    else if (spec->terms.at[0].settings.n)
        PUSH(s->arena, to->set_by, &spec->terms.at[0]);
}

static void encode_needs(struct solver *s, struct pkg *p)
{
    /* The causes that are there so far are installs, which bring their own edges. */
    EACH (arc, p->arcs)
        EACH (cause, (*arc)->causes)
            CLAUSE(s, 0, NOT(*cause), (*arc)->on);
    uint32_t tag = 0;
    EACH (need, p->needs) {
        if (!tag || s->origins.at[tag].what != need->dep)
            tag = origin_add(s, (struct origin){ORIGIN_DEPENDS, p, need->arc->to, need->dep});
        encode_need(s, p, need, tag);
    }
    EACH (arc, p->arcs)
        logic_at_least_one(&s->logic, (*arc)->on, (*arc)->causes,
                           origin_add(s, (struct origin){ORIGIN_ONLY_WHEN, p, (*arc)->to, NULL}));
}

void encode_directives(struct solver *s, struct pkg *p)
{
    encode_needs(s, p);
    EACH (rule, p->recipe->conflicts)
        CLAUSE(s, origin_add(s, (struct origin){ORIGIN_CONFLICT, p, NULL, rule}), NOT(p->built),
               NOT(cond_lit(s, p, rule->when)), NOT(spec_lit(s, p, rule->specs.at)));
    EACH (rule, p->recipe->requirements) {
        uint32_t tag = origin_add(s, (struct origin){ORIGIN_REQUIRES, p, NULL, rule});
        lit applies = logic_both(&s->logic, p->built, cond_lit(s, p, rule->when));
        lits holding = {0};
        EACH (spec, rule->specs)
            PUSH(s->arena, holding, spec_lit(s, p, spec));
        logic_at_least_one(&s->logic, applies, holding, tag);
        if (rule->one_of)
            logic_at_most_one(&s->logic, applies, holding, tag);
    }
    EACH (term, p->set_by)
        contest(s, p, *term);
}
