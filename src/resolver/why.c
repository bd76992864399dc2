/* Accounts for one package of a solution. Whatever the walk wanted first and did not get is false
 * in the solution, and the clauses that made it so are the reason. */
#include "graph/toolchain.h"
#include "resolver/solver.h"

enum { MOST_REASONS = 8, MOST_PARENTS = 16, MOST_RIVALS = 5, MOST_VERSIONS = 40, FEW = 4 };

struct account {
    struct solver *solver;
    lits given; /* that the walk reached a package needs no account */
    why_parts parts;
};

static void say(struct account *acc, const char *topic, const char *summary, reasons because)
{
    PUSH(acc->solver->arena, acc->parts, {topic, summary, because});
}

static reasons why_not(struct account *acc, lit wanted)
{
    struct solver *s = acc->solver;
    if (!is_false(s, wanted))
        return (reasons){0};
    struct sat_support support = sat_explain(&s->logic.sat, NOT(wanted), acc->given);
    return describe_core(s, core_minimise(s, support, wanted), MOST_REASONS);
}

static const char *route(struct solver *s, const struct pkg *p)
{
    return p->parent ? str_fmt(s->arena, "%s -> %s", route(s, p->parent), p->name) : p->name;
}

static bool leads_to(const struct solver *s, const struct pkg *to, const struct pkg *p)
{
    return to == p || (to->virtual && provider_of(s, to) == p);
}

static void account_for_presence(struct account *acc, const struct pkg *p)
{
    struct solver *s = acc->solver;
    reasons because = {0};
    EACH (term, s->request.terms)
        if (leads_to(s, pkg_get(s, term->name), p))
            PUSH(s->arena, because,
                 {str_fmt(s->arena, "you asked for %s", term_text(s->arena, term)), "request"});
    EACH (each, s->queue) {
        struct pkg *parent = *each;
        const struct candidate *copy = chosen_candidate(s, parent);
        const struct edge *edge = copy ? node_edge(copy->node, p->name) : NULL;
        if (edge && (edge->types & DEP_RUNTIME))
            PUSH(s->arena, because,
                 describe_origin(s, &(struct origin){ORIGIN_LINKED, parent, NULL, edge->node}));
        EACH (need, parent->needs)
            if (is_true(s, need->active) && leads_to(s, need->arc->to, p) &&
                (need == parent->needs.at || need[-1].dep != need->dep ||
                 !is_true(s, need[-1].active)))
                PUSH(s->arena, because,
                     describe_origin(s, &(struct origin){ORIGIN_DEPENDS, parent, NULL, need->dep}));
    }
    if (because.n > MOST_PARENTS) {
        size_t omitted = because.n - MOST_REASONS;
        because.n = MOST_REASONS;
        PUSH(s->arena, because, {str_fmt(s->arena, "and %zu more", omitted), NULL});
    }
    say(acc, "needed",
        p->parent ? str_fmt(s->arena, "it comes in by %s", route(s, p))
                  : "it is a root of the graph",
        because);
}

static void account_for_provider(struct account *acc, const struct pkg *v, const struct pkg *p)
{
    struct solver *s = acc->solver;
    if (v->arcs.at[0]->to == p) {
        bool named = false;
        EACH (wish, s->wishes)
            named |= wish->pkg == p;
        say(acc, "provider",
            str_fmt(s->arena, "it provides %s, as %s", v->name,
                    named ? "the provider that you named" : "the first in the order of providers"),
            (reasons){0});
    }
    for (size_t i = 0; v->arcs.at[i]->to != p && i < MOST_RIVALS; i++)
        say(acc, "provider",
            str_fmt(s->arena, "it provides %s, and %s does not", v->name, v->arcs.at[i]->to->name),
            why_not(acc, v->arcs.at[i]->on));
}

static void account_for_copies(struct account *acc, const struct pkg *p)
{
    struct solver *s = acc->solver;
    const struct candidate *chosen = chosen_candidate(s, p);
    size_t told = 0;
    if (chosen)
        say(acc, "reuse",
            str_fmt(s->arena, "%s is used, so nothing is built", describe_copy(s, chosen->node)),
            (reasons){0});
    EACH (candidate, p->candidates) {
        if (candidate == chosen || candidate->kind == CANDIDATE_RECORDED || told++ == MOST_RIVALS)
            break;
        const struct node *node = candidate->node;
        const char *what =
            node->install.state != NODE_EXTERNAL
                ? str_fmt(s->arena, "%s (%s)", describe_copy(s, node), node_text(s->arena, node))
                : describe_copy(s, node);
        say(acc, "reuse", str_fmt(s->arena, "%s is not used", what),
            why_not(acc, candidate->chosen));
    }
    nodes stored = LOOK_UP(s, stored, p->name, ""), usable = installs_of(s, p->name);
    size_t installed = 0;
    EACH (node, stored)
        installed += (*node)->install.state != NODE_CACHED;
    if (!chosen && installed > usable.n)
        say(acc, "reuse",
            s->problem->fresh ? "installed copies are not considered, because of --fresh"
                              : "an installed copy is for another target",
            (reasons){0});
}

static const char *merit(const struct pkg *p, const struct pick *pick)
{
    if (pick->release->preferred)
        return "the recipe's preferred version";
    if (pick == &p->picks.at[p->picks.n - 1])
        return "the newest version";
    return "the newest release that has a source and is not deprecated";
}

static bool same_reasons(reasons x, reasons y)
{
    for (size_t i = 0; i < x.n && x.n == y.n; i++)
        if (!str_eq(x.at[i].text, y.at[i].text))
            return false;
    return x.n == y.n;
}

/* The first advisory that `pick` has and `chosen` lacks, if it has more of them. */
static const struct advisory *worse_by(const struct pick *pick, const struct pick *chosen)
{
    for (size_t i = 0; pick->advisories.n > chosen->advisories.n && i < pick->advisories.n; i++) {
        bool shared = false;
        EACH (own, chosen->advisories)
            shared |= str_eq((*own)->id, pick->advisories.at[i]->id);
        if (!shared)
            return pick->advisories.at[i];
    }
    return NULL;
}

/* A version that nothing but the choice of a version ruled out was passed over for an advisory. */
static bool was_passed_over(struct account *acc, const struct pkg *p, const struct pick *pick)
{
    struct solver *s = acc->solver;
    struct sat_support support = sat_explain(&s->logic.sat, NOT(pick->is), acc->given);
    EACH (l, support.decisions) {
        const struct decision *d =
            &s->levels.at[sat_decision_level(&s->logic.sat, *l) - 1].decision;
        if (d->pkg == p && (str_eq(d->topic, "version") || str_eq(d->topic, "onward")))
            return true;
    }
    return false;
}

static reasons why_not_version(struct account *acc, const struct pkg *p, const struct pick *pick)
{
    struct solver *s = acc->solver;
    const struct advisory *advisory = worse_by(pick, chosen_pick(s, p));
    reasons because = {0};
    if (!advisory || !was_passed_over(acc, p, pick))
        return why_not(acc, pick->is);
    PUSH(s->arena, because,
         {str_fmt(s->arena, "%s is affected by %s", cond_text(s->arena, advisory->when, p->name),
                  advisory->id),
          repos_place(s->arena, s->problem->repos, advisory->loc)});
    return because;
}

static void account_for_version(struct account *acc, const struct pkg *p)
{
    struct solver *s = acc->solver;
    const struct pick *chosen = chosen_pick(s, p);
    const char *version = chosen->release->version.text;
    if (p->ranked.at[0] == chosen)
        say(acc, "version", str_fmt(s->arena, "%s is %s", version, merit(p, chosen)), (reasons){0});
    /* Neighbours that fail for the same reasons are told together. */
    strs rivals = {0};
    reasons because = {0};
    for (size_t i = 0, told = 0; told < MOST_RIVALS; i++) {
        bool done = p->ranked.at[i] == chosen || i == MOST_VERSIONS;
        reasons next = done ? (reasons){0} : why_not_version(acc, p, p->ranked.at[i]);
        if (rivals.n && (done || !same_reasons(because, next))) {
            say(acc, "version",
                str_fmt(s->arena, "%s, and not %s", version,
                        strs_phrase(s->arena, rivals, "or", FEW)),
                because);
            rivals = (strs){0};
            told++;
        }
        if (done)
            break;
        because = next;
        PUSH(s->arena, rivals, p->ranked.at[i]->release->version.text);
    }
}

/* What was wanted of a variant and refused, or else the absence of a value that was forced. */
static lit departure(const struct solver *s, const struct slot *slot, const struct variant_def *def)
{
    EACH (option, slot->options)
        if (is_false(s, default_lit(def, option)) && strs_has(def->defaults, option->value) &&
            !sat_decision_level(&s->logic.sat, option->on))
            return option->on;
    EACH (option, slot->options)
        if (is_true(s, option->on) && !sat_decision_level(&s->logic.sat, option->on))
            return NOT(option->on);
    return LIT_TRUE;
}

static void account_for_variants(struct account *acc, const struct pkg *p)
{
    struct solver *s = acc->solver;
    struct arena *a = s->arena;
    size_t before = acc->parts.n;
    EACH (slot, p->slots) {
        const struct choice *choice = choice_find(p->node->variants, slot->name);
        if (!choice || choice_is_default(p->recipe, p->node, choice))
            continue;
        const struct variant_def *def = slot_def(s, slot);
        struct setting actual = choice_setting(a, choice);
        struct setting usual =
            choice_setting(a, &(struct choice){slot->name, def->kind, def->defaults});
        say(acc, "variant",
            str_fmt(a, "%s, and not the default %s", setting_text(a, &actual),
                    setting_text(a, &usual)),
            why_not(acc, departure(s, slot, def)));
    }
    if (p->node->variants.n)
        say(acc, "variant",
            before == acc->parts.n ? "all have their defaults" : "any others have their defaults",
            (reasons){0});
}

static void account_for_compiler(struct account *acc, const struct pkg *p)
{
    struct solver *s = acc->solver;
    struct toolchain chosen = p->node->toolchain;
    if (chosen.compiler && !toolchain_same(chosen, s->problem->toolchains.at[0]))
        say(acc, "compiler",
            str_fmt(s->arena, "%%%s, and not %%%s", toolchain_label(s->arena, chosen),
                    toolchain_label(s->arena, s->problem->toolchains.at[0])),
            why_not(acc, p->compilers[0]));
}

/* A package that `^x` forced in, ahead of the edge to it, is a cause and has to be traced. */
static bool came_by_walk(const struct solver *s, const struct pkg *p)
{
    const struct arc *arc = p->parent ? arc_find(p->parent, p) : NULL;
    return !arc || sat_assigned_before(&s->logic.sat, arc->on, p->present);
}

why_parts explain_choice(struct solver *s, struct pkg *p)
{
    struct account acc = {.solver = s};
    EACH (each, s->queue) {
        if (!came_by_walk(s, *each))
            continue;
        PUSH(s->arena, acc.given, (*each)->present);
        if (*each != p && !(*each)->virtual && is_true(s, (*each)->built))
            PUSH(s->arena, acc.given, (*each)->built);
    }
    account_for_presence(&acc, p);
    EACH (v, s->queue)
        if ((*v)->virtual && provider_of(s, *v) == p)
            account_for_provider(&acc, *v, p);
    account_for_copies(&acc, p);
    if (is_true(s, p->built)) {
        PUSH(s->arena, acc.given, p->built);
        account_for_version(&acc, p);
        account_for_variants(&acc, p);
        account_for_compiler(&acc, p);
    }
    return acc.parts;
}
