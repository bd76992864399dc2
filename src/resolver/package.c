/* Packages, virtuals and the arcs between them. */
#include "resolver/solver.h"

uint32_t origin_add(struct solver *s, struct origin origin)
{
    PUSH(s->arena, s->origins, origin);
    return (uint32_t)(s->origins.n - 1);
}

struct arc *arc_find(const struct pkg *from, const struct pkg *to)
{
    for (size_t i = from->arcs.n; i-- > 0;)
        if (from->arcs.at[i]->to == to)
            return from->arcs.at[i];
    return NULL;
}

struct arc *arc_get(struct solver *s, struct pkg *from, struct pkg *to)
{
    struct arc *arc = arc_find(from, to);
    if (arc || from->loaded)
        return arc;
    arc = NEW(s->arena, struct arc);
    *arc = (struct arc){.from = from, .to = to, .on = new_var(s)};
    PUSH(s->arena, from->arcs, arc);
    CLAUSE(s, 0, NOT(arc->on), from->present);
    CLAUSE(s, 0, NOT(arc->on), to->present);
    /* Everything lies below a sole root, so an edge into it would close a cycle. */
    if (to == s->sole_root)
        CLAUSE(s, origin_add(s, (struct origin){ORIGIN_INTO_ROOT, from, to, NULL}), NOT(arc->on));
    return arc;
}

struct pkg *provider_of(const struct solver *s, const struct pkg *virtual)
{
    EACH (arc, virtual->arcs)
        if (is_true(s, (*arc)->on))
            return (*arc)->to;
    return NULL;
}

const struct candidate *chosen_candidate(const struct solver *s, const struct pkg *p)
{
    EACH (candidate, p->candidates)
        if (is_true(s, candidate->chosen))
            return candidate;
    return NULL;
}

const struct pick *chosen_pick(const struct solver *s, const struct pkg *p)
{
    EACH (pick, p->picks)
        if (is_true(s, pick->is))
            return pick;
    return NULL;
}

static void add_terms(struct solver *s, const struct pkg *p, config_specs specs, struct spec *out)
{
    EACH (entry, specs)
        EACH (term, entry->spec.terms)
            if (recipe_is_subject(p->recipe, term))
                PUSH(s->arena, out->terms, *term);
}

struct spec terms_about(struct solver *s, const struct pkg *p, bool with_preferences)
{
    struct spec found = {0};
    EACH (wish, s->wishes) {
        bool through_virtual = wish->pkg->virtual && wish->part.settings.n &&
                               arc_find(wish->pkg, p);
        if (wish->pkg == p || propagates(wish) || through_virtual)
            PUSH(s->arena, found.terms, wish->part);
    }
    strs names = STRS(s->arena, p->name, CONFIG_ALL);
    EACH (rule, p->recipe->provides)
        strs_add_once(s->arena, &names, provided_term(rule)->name);
    EACH (name, names) {
        const struct package_config *config = config_package(s->problem->config, *name);
        add_terms(s, p, config->require, &found);
        if (with_preferences)
            add_terms(s, p, config->prefer, &found);
    }
    struct spec kept = with_preferences ? kept_variants(s, p) : (struct spec){0};
    PUSH_ALL(s->arena, found.terms, kept.terms);
    return found;
}

static void add_listed(struct solver *s, provider_orders orders, const char *virtual, strs *out)
{
    EACH (order, orders)
        if (str_eq(order->virtual, virtual))
            EACH (name, order->names)
                if (repos_holder(s->problem->repos, *name))
                    strs_add_once(s->arena, out, *name);
}

/* Those that the request names, then those listed, then the rest by name. */
static strs order_providers(struct solver *s, struct pkg *virtual)
{
    const struct problem *problem = s->problem;
    strs known = repos_providers(s->arena, problem->repos, virtual->name), names = {0};
    EACH (term, s->request.terms)
        if (strs_has(known, term->name))
            strs_add_once(s->arena, &names, term->name);
    add_listed(s, problem->config->providers, virtual->name, &names);
    EACH (repo, problem->repos->list)
        add_listed(s, repo->providers, virtual->name, &names);
    virtual->listed = names.n;
    EACH (name, known)
        strs_add_once(s->arena, &names, *name);
    return names;
}

static void encode_virtual(struct solver *s, struct pkg *v, strs providers)
{
    struct term *any = NEW(s->arena, struct term);
    lits ons = {0};
    any->name = v->name;
    v->virtual = true;
    EACH (name, providers) {
        struct pkg *provider = pkg_get(s, *name);
        struct arc *arc = arc_get(s, v, provider);
        CLAUSE(s, 0, NOT(arc->on), match_lit(s, provider, any));
        PUSH(s->arena, ons, arc->on);
    }
    v->loaded = true;
    v->newcomer = new_var(s);
    CLAUSE(s, 0, NOT(v->newcomer), v->present);
    PUSH(s->arena, ons, v->newcomer);
    logic_at_most_one(&s->logic, LIT_TRUE, ons,
                      origin_add(s, (struct origin){.kind = ORIGIN_ONE_PROVIDER, .pkg = v}));
    logic_at_least_one(&s->logic, v->present, ons,
                       origin_add(s, (struct origin){.kind = ORIGIN_PROVIDERS, .pkg = v}));
}

static const struct recipe *empty_recipe(struct solver *s, const char *name)
{
    struct recipe *empty = NEW(s->arena, struct recipe);
    empty->name = name;
    return empty;
}

static struct pkg *new_pkg(struct solver *s, const char *name, const char *key)
{
    struct pkg *p = NEW(s->arena, struct pkg);
    p->name = name;
    p->present = new_var(s);
    map_put(s->arena, &s->by_name, key, p);
    PUSH(s->arena, s->pkgs, p);
    return p;
}

struct pkg *pkg_apart(struct solver *s, const struct apart *apart)
{
    const char *key = str_fmt(s->arena, "%s for %s", apart->tool, apart->user);
    struct pkg *p = map_get(&s->by_name, key);
    p = p ? p : new_pkg(s, apart->tool, key);
    p->is_apart = true;
    return p;
}

struct pkg *pkg_for(struct solver *s, const struct pkg *user, const char *name)
{
    EACH (apart, s->aparts)
        if (str_eq(apart->user, user->name) && str_eq(apart->tool, name))
            return pkg_apart(s, apart);
    return pkg_get(s, name);
}

struct pkg *pkg_get(struct solver *s, const char *name)
{
    struct pkg *p = map_get(&s->by_name, name);
    if (p)
        return p;
    p = new_pkg(s, name, name);
    size_t roots = 0;
    EACH (term, s->request.terms) {
        roots += !term->caret;
        p->root |= !term->caret && str_eq(term->name, name);
    }
    if (p->root && roots == 1)
        s->sole_root = p;

    struct repos *repos = s->problem->repos;
    if (repos_indexed(repos, name) || repos_holder(repos, name))
        return p;
    strs providers = order_providers(s, p);
    if (providers.n) {
        p->recipe = empty_recipe(s, name);
        encode_virtual(s, p, providers);
        encode_site(s, p);
    }
    return p;
}

static void read_recipe(struct solver *s, struct pkg *p)
{
    if (!s->failed && !repos_find(s->problem->repos, p->name, &p->recipe, s->diag))
        s->failed = true;
    if (p->recipe && !s->failed)
        return;
    p->recipe = empty_recipe(s, p->name);
    p->missing = s->rests_on_index = true;
}

void pkg_load(struct solver *s, struct pkg *p)
{
    if (p->loaded)
        return;
    read_recipe(s, p);
    /* First the variables, since any condition may speak of any of them. */
    encode_candidates(s, p);
    encode_versions(s, p);
    declare_variants(s, p);
    declare_toolchain(s, p);
    declare_needs(s, p);
    p->loaded = true;

    encode_variants(s, p);
    encode_languages(s, p);
    encode_targets(s, p);
    encode_candidate_edges(s, p);
    encode_directives(s, p);
    encode_site(s, p);
    encode_propagation(s, p);
    keep_promises(s, p);
}
