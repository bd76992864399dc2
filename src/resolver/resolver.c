#include "resolver/solver.h"

enum { MOST_WARNINGS = 3 };

enum verdict solve(struct solver *s, const struct spec *request)
{
    sat_init(&s->logic.sat, s->arena);
    origin_add(s, (struct origin){0});
    for (size_t ban = 0; ban < BAN_COUNT; ban++)
        s->bans[ban] = new_var(s);
    encode_request(s, request);
    return search(s);
}

static void warn_of_broken_recipes(struct solver *s)
{
    facts broken = repos_facts(s->arena, s->problem->repos, FACT_BROKEN, "");
    for (size_t i = 0; i < broken.n && i < MOST_WARNINGS && !s->failed; i++)
        diag_warn(s->diag, "the recipe for %s is left out: %s", broken.at[i].owner,
                  broken.at[i].value);
}

/* The index is checked only if the outcome rests on it, and the solve repeated if it was stale. */
static enum verdict solve_checked(struct solver *s, const struct spec *request)
{
    const struct solver start = *s;
    struct repos *repos = s->problem->repos;
    bool changed = false;
    if (!repos_open_index(repos, s->diag))
        return GAVE_UP;
    enum verdict verdict = solve(s, request);
    if (!s->rests_on_index && !repos->index_is_stale)
        return verdict;
    if (!repos_refresh(repos, &changed, s->diag))
        return GAVE_UP;
    if (changed) {
        *s = start;
        diag_clear(s->diag);
        verdict = solve(s, request);
    }
    warn_of_broken_recipes(s);
    return verdict;
}

/* A graph has one copy of a tool if it can. Otherwise its users get their own, one at a time. If
 * that does not help, the proof to show is the last, unless it is about those copies. */
static enum verdict solve_with_tools_apart(struct solver *s, const struct spec *request)
{
    struct solver start = *s;
    enum verdict verdict = solve_checked(s, request);
    const struct solver first = *s;
    for (struct apart found;;) {
        size_t warnings = s->diag->warnings.n;
        if (verdict == UNSOLVABLE && (found = find_apart(s)).tool) {
            PUSH(s->arena, start.aparts, found);
        } else if (verdict == SOLVED && (found = find_two_in_one_build(s)).tool) {
            PUSH(s->arena, start.sharers, found);
            start.aparts = (aparts){0};
        } else {
            break;
        }
        *s = start;
        verdict = solve_checked(s, request);
        s->diag->warnings.n = warnings;
    }
    if (verdict == UNSOLVABLE && s->aparts.n && proof_names_apart(s))
        *s = first;
    s->sharers = start.sharers;
    return verdict;
}

static bool resolve_with(struct solver *s, const struct spec *request, struct solution *out)
{
    enum verdict verdict = solve_with_tools_apart(s, request);
    if (verdict == UNSOLVABLE && s->problem->terse)
        return diag_unsolvable(s->diag, "there is no solution");
    if (verdict == UNSOLVABLE) {
        offer_fixes(s, explain_failure(s));
        EACH (sharer, s->sharers)
            diag_hint(s->diag,
                      "%s cannot have a %s of its own to build with, since a dependency in that "
                      "build runs with another",
                      sharer->user, sharer->tool);
    }
    return verdict == SOLVED && extract_solution(s, out);
}

static void move_texts(struct arena *to, strs *list)
{
    strs copy = {0};
    EACH (text, *list)
        PUSH(to, copy, str_dup(to, *text));
    *list = copy;
}

bool solve_request(struct arena *a, const struct problem *problem, const struct spec *request,
                   struct solution *out, struct diag *d)
{
    struct arena scratch = {0};
    struct solver s = {.arena = &scratch, .results = a, .problem = problem, .diag = d};
    bool ok = resolve_with(&s, request, out);
    move_texts(d->arena, &d->notes);
    move_texts(d->arena, &d->hints);
    arena_free(&scratch);
    return ok;
}

bool solve_and_explain(struct arena *a, const struct problem *problem, const struct spec *request,
                       const char *name, struct solution *solution, const struct node **node,
                       why_parts *out, struct diag *d)
{
    struct solver s = {.arena = a, .results = a, .problem = problem, .diag = d};
    if (!resolve_with(&s, request, solution))
        return false;
    struct pkg *p = map_get(&s.by_name, name);
    EACH (apart, s.aparts)
        if (str_eq(apart->tool, name) && (!p || !is_reached(&s, p)))
            p = pkg_apart(&s, apart);
    if (!p || !is_reached(&s, p)) {
        strs names = {0};
        EACH (each, s.queue)
            PUSH(a, names, (*each)->name);
        diag_input(d, "`%s` is not in the graph of `%s`", name, spec_text(a, request));
        return diag_suggest(d, name, names, "the graph holds");
    }
    p = p->virtual ? provider_of(&s, p) : p;
    *node = p->node;
    *out = explain_choice(&s, p);
    return true;
}
