/* Checks the request, and turns each thing that it says into a clause. */
#include "graph/target.h"
#include "resolver/solver.h"
#include "util/fs.h"

#include <ctype.h>

static bool name_by_hash(struct solver *s, struct term *term)
{
    nodes found = copies_matching(s, term->name, term->hash, !s->problem->only_pool);
    if (found.n > 1) {
        diag_input(s->diag, "`/%s` fits %zu installs", term->hash, found.n);
        EACH (node, found)
            diag_note(s->diag, "%s", node_id(s->arena, *node));
        return false;
    }
    if (!found.n && (!term->name || fs_is_dir(str_fmt(s->arena, "/%s", term->hash)))) {
        diag_input(s->diag, "no install has a hash that starts with `%s`", term->hash);
        return diag_hint(s->diag, "if you typed ` ~name`, the shell took it for a home folder: "
                                  "leave out the space, or write ` -name`");
    }
    struct graph whole = graph_from_roots(s->arena, found);
    PUSH_ALL(s->arena, s->pinned, whole.all);
    term->name = found.n ? found.at[0]->name : term->name;
    return true;
}

/* People write versions as other tools do: ucx==1.13.1 and ucx-1.13.1. */
static bool check_name(struct solver *s, const struct term *term)
{
    const struct repos *repos = s->problem->repos;
    const char *text = term_text(s->arena, term);
    if (!term->name) {
        const struct setting *first = term->settings.n ? term->settings.at : NULL;
        diag_input(s->diag, "`%s` names no package", text);
        if (first && first->text && repos_holder(repos, first->key))
            return diag_hint(s->diag, "did you mean `%s@%s`?", first->key, first->text);
        return diag_hint(s->diag, "a spec starts with a name, as in `ucx%s`",
                         strchr("@+~", *text) ? text : "+verbs");
    }
    if (!term->repo)
        return true;
    const struct repo *holder = repos_holder(repos, term->name);
    if (holder && str_eq(holder->name, term->repo))
        return true;
    const char *whole = str_fmt(s->arena, "%s.%s", term->repo, term->name);
    diag_input(s->diag, "no package is called `%s`", whole);
    for (const char *dash = strchr(whole, '-'); dash; dash = strchr(dash + 1, '-'))
        if (isdigit((unsigned char)dash[1]))
            return diag_hint(s->diag, "did you mean `%.*s@%s`?", (int)(dash - whole), whole,
                             dash + 1);
    if (holder)
        diag_note(s->diag, "%s comes from the repository `%s`", term->name, holder->name);
    return false;
}

static bool is_of_this_architecture(const struct solver *s, const char *target)
{
    return str_eq(str_or(target_family(target), s->problem->arch), s->problem->arch);
}

static void add_flag_targets(struct solver *s, const struct term *term)
{
    EACH (setting, term->settings) {
        const char *word, *target = spec_is_flag_key(setting->key)
                                        ? target_of_flags(s, setting->values, &word)
                                        : NULL;
        if (target && is_of_this_architecture(s, target)) {
            s->names_target = true;
            strs_add_once(s->arena, &s->targets, target);
        }
    }
}

static bool add_targets(struct solver *s, const struct term *term)
{
    const struct setting *setting = term_setting(term, "target");
    add_flag_targets(s, term);
    for (size_t i = 0; setting && i < setting->values.n; i++) {
        const char **value = &setting->values.at[i];
        const char *name = LOOK_UP(s, target_name, *value);
        if (!name)
            return diag_fail(s->diag, "no compiler on this host can tell what `target=native` is");
        *value = name;
        s->names_target |= !str_ends(*value, ":");
        strs ends = str_split(s->arena, *value, ":");
        EACH (end, ends)
            if (is_of_this_architecture(s, *end))
                strs_add_once(s->arena, &s->targets, *end);
    }
    return true;
}

/* Returns whether it is among the targets. To build for other machines takes a requirement. */
static bool offer_target(struct solver *s, const char *target, struct loc loc)
{
    toolchains all = s->problem->toolchains;
    size_t lacking = 0;
    if (!is_of_this_architecture(s, target))
        return false;
    if (!strs_has(s->targets, target) && LOOK_UP(s, lacks_target, target)) {
        strs_add_once(s->arena, &s->forgone, target);
        return false;
    }
    strs_add_once(s->arena, &s->targets, target);
    size_t place = 0;
    while (!str_eq(s->targets.at[place], target))
        place++;
    for (size_t i = 0; i < all.n; i++)
        if (!LOOK_UP(s, knows_target, all.at[i], target)) {
            PUSH(s->arena, s->unknown_targets, {place, i});
            lacking++;
        }
    if (lacking && lacking == all.n && !cpu_find(target))
        strs_add_once(s->diag->arena, &s->diag->warnings,
                      str_fmt(s->diag->arena,
                              "%s: no compiler here knows the target `%s`, so it is passed over",
                              loc_text(s->diag->arena, loc), target));
    return true;
}

static void add_preferred_targets(struct solver *s, const struct term *term, struct loc loc)
{
    const struct setting *setting = term_setting(term, "target");
    add_flag_targets(s, term);
    for (size_t i = 0; setting && i < setting->values.n; i++) {
        const char **value = &setting->values.at[i];
        const char *name = LOOK_UP(s, target_name, *value);
        if (!name)
            continue;
        *value = name;
        strs ends = str_split(s->arena, name, ":");
        EACH (end, ends)
            if (offer_target(s, *end, loc) && !str_ends(name, ":"))
                s->names_target = true;
    }
}

static bool add_site_targets(struct solver *s)
{
    EACH (package, s->problem->config->packages)
        EACH (entry, package->require)
            EACH (term, entry->spec.terms)
                if (!add_targets(s, term))
                    return false;
    EACH (package, s->problem->config->packages)
        EACH (entry, package->prefer)
            EACH (term, entry->spec.terms)
                add_preferred_targets(s, term, entry->loc);
    return true;
}

static bool prepare(struct solver *s, const struct spec *request)
{
    if (!request->terms.n)
        return diag_input(s->diag, "no package was named");
    if (request->terms.at[0].caret)
        return diag_input(s->diag, "a spec starts with a package's name, before any `^`");
    PUSH(s->arena, s->targets, s->problem->arch);
    EACH (written, request->terms) {
        struct term term = *written;
        if ((term.hash && !name_by_hash(s, &term)) || !check_name(s, &term) ||
            !add_targets(s, &term))
            return false;
        PUSH(s->arena, s->request.terms, term);
    }
    return add_site_targets(s);
}

/* The variants of a virtual are its provider's, so some provider has to have them. */
static bool check_provider_settings(struct solver *s, const struct pkg *v, const struct term *term)
{
    if (!term->settings.n)
        return true;
    for (size_t i = v->arcs.n; i-- > 0;) {
        struct pkg *provider = v->arcs.at[i]->to;
        pkg_load(s, provider);
        if (s->failed || recipe_check_settings(provider->recipe, term, s->diag))
            return !s->failed;
    }
    s->rests_on_index = true;
    return diag_note(s->diag, "nor has any other provider of %s", v->name);
}

static bool check_term(struct solver *s, struct pkg *p, const struct term *term)
{
    strs known = s->problem->compiler_names;
    const char *const named[] = {term->compiler, term->fortran};
    for (size_t i = 0; i < COUNT(named); i++)
        if (named[i] && !strs_has(known, named[i])) {
            diag_input(s->diag, "no compiler is called `%s`", named[i]);
            return diag_suggest(s->diag, named[i], known, "compilers");
        }
    if (p->virtual)
        return check_provider_settings(s, p, term);
    pkg_load(s, p);
    if (s->failed || (p->missing && !p->candidates.n))
        return !s->failed && repos_need(s->problem->repos, p->name, &p->recipe, s->diag);
    return p->missing || recipe_check_settings(p->recipe, term, s->diag);
}

static lit under_lit(struct solver *s, struct pkg *p, size_t wish)
{
    if (!p->under) {
        p->under = NEW_N(s->arena, lit, s->propagated.n);
        for (size_t i = 0; i < s->propagated.n; i++)
            p->under[i] = new_var(s);
    }
    return p->under[wish];
}

static void pass_down(struct solver *s, struct pkg *p, size_t wish, struct pkg *to, lit edge)
{
    CLAUSE(s, 0, NOT(under_lit(s, p, wish)), NOT(edge), under_lit(s, to, wish));
    if (to->virtual)
        EACH (arc, to->arcs)
            pass_down(s, to, wish, (*arc)->to, (*arc)->on);
}

static bool request_sets(const struct solver *s, const struct pkg *p, const struct wish *other)
{
    EACH (wish, s->wishes)
        if (wish != other && wish->pkg == p &&
            term_setting(&wish->part, other->part.settings.at->key))
            return true;
    return false;
}

/* Variants go down every edge, and flags down link and run edges only. */
void encode_propagation(struct solver *s, struct pkg *p)
{
    for (size_t i = 0; i < s->propagated.n; i++) {
        const struct wish *wish = s->propagated.at[i];
        unsigned types = spec_is_flag_key(wish->part.settings.at->key) ? DEP_RUNTIME : DEP_ANY;
        struct term part = wish->part;
        part.name = NULL;
        EACH (need, p->needs)
            if (need->dep->types & types)
                pass_down(s, p, i, need->arc->to, need->active);
        EACH (candidate, p->candidates)
            EACH (edge, candidate->node->deps)
                if (edge_is_solved(edge))
                    pass_down(s, p, i, pkg_for(s, p, edge->node->name), candidate->chosen);
        if (!request_sets(s, p, wish))
            CLAUSE(s, wish->tag, NOT(under_lit(s, p, i)), NOT(p->present),
                   fits_or_exempt_lit(s, p, &part));
    }
}

static void list_wishes(struct solver *s)
{
    for (size_t i = 0; i < s->request.terms.n; i++) {
        const struct term *term = &s->request.terms.at[i];
        struct pkg *p = pkg_get(s, term->name);
        struct spec parts = term_split(s->arena, term);
        EACH (part, parts.terms)
            PUSH(s->arena, s->wishes, {i, *part, p, 0});
        if (!term->caret)
            PUSH(s->arena, s->roots, p);
    }
    EACH (wish, s->wishes) {
        wish->tag = origin_add(s, (struct origin){ORIGIN_REQUEST, wish->pkg, NULL, wish});
        if (propagates(wish))
            PUSH(s->arena, s->propagated, wish);
    }
}

void encode_request(struct solver *s, const struct spec *request)
{
    if (!prepare(s, request)) {
        s->failed = true;
        return;
    }
    list_wishes(s);
    EACH (term, s->request.terms)
        if (!s->failed && !check_term(s, pkg_get(s, term->name), term))
            s->failed = true;
    if (s->failed)
        return;
    size_t propagated = 0;
    EACH (wish, s->wishes) {
        struct pkg *p = wish->pkg;
        if (!propagates(wish)) {
            CLAUSE(s, wish->tag, match_lit(s, p, &wish->part));
        } else {
            CLAUSE(s, wish->tag, under_lit(s, p, propagated));
            if (p->virtual)
                pass_down(s, p, propagated, p, LIT_TRUE);
            propagated++;
        }
        EACH (name, wish->part.virtuals) {
            const struct arc *provision = arc_find(pkg_get(s, *name), p);
            CLAUSE(s, wish->tag, provision && provision->from->virtual ? provision->on : LIT_FALSE);
        }
    }
}
