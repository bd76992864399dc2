/* Specs and conditions as literals. graph/match.c says the same of a resolved node. */
#include "graph/match.h"
#include "resolver/solver.h"

/* That an active `provides` of `p` overlaps the term. */
static lit offers_lit(struct solver *s, struct pkg *p, const struct term *term)
{
    lits offers = {0};
    EACH (rule, p->recipe->provides) {
        const struct term *offer = provided_term(rule);
        if (str_eq(offer->name, term->name) && versions_overlap(offer->versions, term->versions))
            PUSH(s->arena, offers, cond_lit(s, p, rule->when));
    }
    if (logic_or(&s->logic, offers) == LIT_TRUE)
        return LIT_TRUE;
    lit offered = new_var(s);
    logic_define_or(&s->logic, offered, offers,
                    origin_add(s, (struct origin){ORIGIN_PROVIDES, p, NULL, term->name}));
    return offered;
}

static lit attributes_lit(struct solver *s, struct pkg *p, const struct term *term)
{
    if (term->hash)
        return LIT_FALSE;
    bool as_provider = term->name && !str_eq(term->name, p->name);
    lit all = as_provider ? offers_lit(s, p, term) : versions_lit(s, p, term->versions);
    EACH (setting, term->settings)
        all = logic_both(&s->logic, all, setting_lit(s, p, setting));
    return term_names_compiler(term) ? logic_both(&s->logic, all, compiler_lit(s, p, term)) : all;
}

/* Whoever names flags wants those flags, and not a build that had others too. */
static bool copy_matches(const struct node *node, const struct term *term)
{
    EACH (setting, term->settings) {
        const struct choice *flag = choice_find(node->flags, setting->key);
        if (flag && flag->values.n != setting->values.n)
            return false;
    }
    return node_matches(node, term);
}

static lit loaded_match(struct solver *s, struct pkg *p, const struct term *term)
{
    lits ways = {0};
    if (p->virtual) {
        struct term *named = NEW(s->arena, struct term);
        *named = *term;
        named->name = p->name;
        EACH (arc, p->arcs)
            PUSH(s->arena, ways,
                 logic_both(&s->logic, (*arc)->on, match_lit(s, (*arc)->to, named)));
        PUSH(s->arena, ways, p->newcomer);
        return logic_or(&s->logic, ways);
    }
    PUSH(s->arena, ways, logic_both(&s->logic, p->built, attributes_lit(s, p, term)));
    EACH (candidate, p->candidates)
        if (copy_matches(candidate->node, term))
            PUSH(s->arena, ways, candidate->chosen);
    return logic_or(&s->logic, ways);
}

static lit promise(struct solver *s, struct pkg *p, struct promise what)
{
    what.value = new_var(s);
    CLAUSE(s, 0, NOT(what.value), p->present);
    PUSH(s->arena, p->promises, what);
    return what.value;
}

lit match_lit(struct solver *s, struct pkg *p, const struct term *term)
{
    if (term_is_bare(term) && (!term->name || str_eq(term->name, p->name)))
        return p->present;
    const char *key = term_text(s->arena, term);
    key += term->caret;
    lit *known = map_get(&p->matches, key);
    if (!known) {
        known = NEW(s->arena, lit);
        *known =
            p->loaded ? loaded_match(s, p, term) : promise(s, p, (struct promise){.term = term});
        map_put(s->arena, &p->matches, key, known);
    }
    return *known;
}

static bool is_exempt(const struct node *node, const struct term *part)
{
    if (node->install.state == NODE_EXTERNAL)
        return true;
    EACH (setting, part->settings)
        if (choice_find(node->variants, setting->key) || !recipe_is_builtin_key(setting->key))
            return !choice_find(node->variants, setting->key);
    return !part->versions.n && !node->toolchain.compiler;
}

lit fits_or_exempt_lit(struct solver *s, struct pkg *p, const struct term *part)
{
    const struct setting *setting = part->settings.n ? part->settings.at : NULL;
    const struct slot *slot = setting ? slot_find(p, setting->key) : NULL;
    lit fits = attributes_lit(s, p, part);
    if (setting && (slot ? slot->variant != NULL : !recipe_is_builtin_key(setting->key))) {
        if (!slot || fits == LIT_FALSE)
            return p->present;
        fits = logic_either(&s->logic, fits, NOT(slot->exists));
    }
    lits ways = {0};
    PUSH(s->arena, ways, logic_both(&s->logic, p->built, fits));
    EACH (candidate, p->candidates)
        if (is_exempt(candidate->node, part) || copy_matches(candidate->node, part))
            PUSH(s->arena, ways, candidate->chosen);
    return logic_or(&s->logic, ways);
}

static lit arc_lit(const struct pkg *from, const struct pkg *to)
{
    const struct arc *arc = arc_find(from, to);
    return arc ? arc->on : LIT_FALSE;
}

lit direct_lit(struct solver *s, struct pkg *p, struct pkg *x)
{
    lits ways = {0};
    if (x == p)
        return LIT_TRUE;
    PUSH(s->arena, ways, arc_lit(p, x));
    if (x->virtual) {
        EACH (arc, x->arcs)
            PUSH(s->arena, ways, logic_both(&s->logic, (*arc)->on, direct_lit(s, p, (*arc)->to)));
    } else {
        EACH (arc, p->arcs)
            if ((*arc)->to->virtual)
                PUSH(s->arena, ways, logic_both(&s->logic, (*arc)->on, arc_lit((*arc)->to, x)));
    }
    return logic_or(&s->logic, ways);
}

lit spec_lit(struct solver *s, struct pkg *p, const struct spec *spec)
{
    lit all = LIT_TRUE;
    EACH (term, spec->terms) {
        lit holds = LIT_FALSE;
        if (recipe_is_subject(p->recipe, term)) {
            holds = attributes_lit(s, p, term);
        } else if (term->name) {
            struct pkg *x = pkg_for(s, p, term->name);
            holds = direct_lit(s, p, x);
            if (holds != LIT_FALSE)
                holds = logic_both(&s->logic, holds, match_lit(s, x, term));
        }
        all = logic_both(&s->logic, all, holds);
    }
    return all;
}

lit way_lit(struct solver *s, struct pkg *p, const struct way *way)
{
    lit all = spec_lit(s, p, &way->all);
    EACH (excluded, way->none)
        all = logic_both(&s->logic, all, NOT(spec_lit(s, p, excluded)));
    return all;
}

lit cond_lit(struct solver *s, struct pkg *p, cond when)
{
    lit any = when.n ? LIT_FALSE : LIT_TRUE;
    EACH (way, when)
        any = logic_either(&s->logic, any, way_lit(s, p, way));
    return any;
}

lit sets_lit(struct solver *s, struct pkg *p, struct pkg *target, const char *key)
{
    if (!p->loaded)
        return promise(s, p, (struct promise){.target = target, .key = key});
    lits setters = {0};
    EACH (need, p->needs) {
        const struct pkg *to = need->arc->to;
        lit reaches = to == target ? LIT_TRUE : to->virtual ? arc_lit(to, target) : LIT_FALSE;
        if (term_setting(dependency_term(need->dep), key))
            PUSH(s->arena, setters, logic_both(&s->logic, need->active, reaches));
    }
    return logic_or(&s->logic, setters);
}

void keep_promises(struct solver *s, struct pkg *p)
{
    EACH (each, p->promises) {
        lit value =
            each->term ? loaded_match(s, p, each->term) : sets_lit(s, p, each->target, each->key);
        CLAUSE(s, 0, NOT(each->value), value);
        CLAUSE(s, 0, each->value, NOT(value));
    }
}
