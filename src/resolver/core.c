/* Shrinks a proof: each origin in turn is left out, and stays out if the rest still conflict. */
#include "resolver/solver.h"

/* Beyond these, a shorter proof is not worth the wait. */
enum { MOST_GROUPS = 120, MOST_CONFLICTS = 2000 };

/* A clause of the proof, with its variables numbered from 1. Group 0 is never left out. */
struct piece {
    size_t group;
    lits lits;
};

struct group {
    uint32_t tag;
    lit decision;
    bool needed;
};

struct subproblem {
    struct arena *arena;
    VEC(struct piece) pieces;
    VEC(struct group) groups;
    lit *renamed; /* by variable */
    size_t vars;
};

static void add_piece(struct subproblem *p, size_t group, const lit *literals, size_t n)
{
    struct piece piece = {.group = group};
    for (size_t i = 0; i < n; i++) {
        lit *renamed = &p->renamed[literals[i] >> 1];
        if (!*renamed && literals[i] > LIT_FALSE)
            *renamed = (lit)(2 * ++p->vars);
        PUSH(p->arena, piece.lits, *renamed | (literals[i] & 1));
    }
    PUSH(p->arena, p->pieces, piece);
}

/* If the needed groups conflict, keeps just those that the conflict used. */
static bool still_conflicts(struct subproblem *p)
{
    struct arena scratch = {0};
    struct sat sat;
    sat_init(&sat, &scratch);
    for (size_t i = 0; i < p->vars; i++)
        sat_new_var(&sat);
    EACH (piece, p->pieces)
        if (!piece->group || p->groups.at[piece->group].needed)
            sat_add(&sat, (uint32_t)piece->group, piece->lits.at, piece->lits.n);
    size_t next = 1, conflicts = 0;
    while (sat_propagate(&sat) && sat.conflicts < MOST_CONFLICTS) {
        next = conflicts == sat.conflicts ? next : 1;
        conflicts = sat.conflicts;
        while (next <= p->vars && sat_value(&sat, (lit)(2 * next)) != SAT_UNSET)
            next++;
        if (next > p->vars)
            break;
        sat_decide(&sat, NOT((lit)(2 * next)));
    }
    bool refuted = sat.refutation;
    if (refuted) {
        struct sat_support used = sat_explain_refutation(&sat);
        EACH (group, p->groups)
            group->needed = false;
        EACH (clause, used.clauses)
            p->groups.at[(*clause)->tag].needed = true;
    }
    arena_free(&scratch);
    return refuted;
}

static int compare_by_tag(const void *x, const void *y)
{
    uint32_t p = (*(struct clause *const *)x)->tag, q = (*(struct clause *const *)y)->tag;
    return (p > q) - (p < q);
}

struct core core_minimise(struct solver *s, struct sat_support support, lit assumed)
{
    struct arena scratch = {0};
    struct subproblem p = {.arena = &scratch, .renamed = NEW_N(&scratch, lit, s->logic.sat.vars.n)};
    PUSH(&scratch, p.groups, {0});
    SORT(support.clauses, compare_by_tag);
    EACH (each, support.clauses) {
        const struct clause *c = *each;
        if (c->tag != p.groups.at[p.groups.n - 1].tag)
            PUSH(&scratch, p.groups, {c->tag, LIT_TRUE, true});
        add_piece(&p, p.groups.n - 1, c->lits, c->n);
    }
    EACH (decision, support.decisions) {
        PUSH(&scratch, p.groups, {0, *decision, true});
        add_piece(&p, p.groups.n - 1, decision, 1);
    }
    EACH (given, support.given)
        add_piece(&p, 0, given, 1);
    add_piece(&p, 0, &assumed, 1);

    for (size_t i = p.groups.n <= MOST_GROUPS ? p.groups.n : 0; i-- > 1;) {
        if (!p.groups.at[i].needed)
            continue;
        p.groups.at[i].needed = false;
        if (!still_conflicts(&p))
            p.groups.at[i].needed = true;
    }
    struct core core = {0};
    for (size_t i = 1; i < p.groups.n; i++) {
        const struct group *group = &p.groups.at[i];
        if (group->needed && group->tag)
            PUSH(s->arena, core.tags, group->tag);
        else if (group->needed)
            PUSH(s->arena, core.decisions, group->decision);
    }
    arena_free(&scratch);
    return core;
}
