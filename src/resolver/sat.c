#include "resolver/sat.h"

#include <string.h>

struct watch {
    struct clause *clause;
    lit blocker; /* if this is true, so is the clause */
};

struct watches {
    struct watch *at;
    size_t n, cap;
};

/* A clause that arrived already unit. A jump back can undo its conclusion and leave its premises,
 * and then no watch would fire. */
struct recheck {
    struct clause *clause;
    size_t level;
};

/* The clauses that a learnt one was resolved from, and the level-0 literals dropped from it. */
struct proof {
    clauses antecedents;
    lits settled;
};

static struct sat_var *var_of(const struct sat *s, lit l)
{
    return &s->vars.at[l >> 1];
}

static void assign(struct sat *s, lit l, struct clause *reason)
{
    s->values.at[l] = SAT_TRUE;
    s->values.at[NOT(l)] = SAT_FALSE;
    var_of(s, l)->level = (uint32_t)sat_level(s);
    var_of(s, l)->reason = reason;
    PUSH(s->arena, s->trail, l);
}

void sat_init(struct sat *s, struct arena *a)
{
    *s = (struct sat){.arena = a};
    assign(s, sat_new_var(s), NULL);
}

lit sat_new_var(struct sat *s)
{
    for (int sign = 0; sign < 2; sign++) {
        PUSH(s->arena, s->values, SAT_UNSET);
        PUSH(s->arena, s->watches, {0});
    }
    PUSH(s->arena, s->vars, {0});
    return (lit)(s->values.n - 2);
}

static struct clause *new_clause(struct sat *s, size_t n)
{
    return arena_alloc(s->arena, sizeof(struct clause) + n * sizeof(lit));
}

void sat_add(struct sat *s, uint32_t tag, const lit *literals, size_t n)
{
    for (size_t i = 0; i < n; i++)
        if (literals[i] == LIT_TRUE)
            return;
    struct clause *c = new_clause(s, n);
    c->tag = tag;
    s->stamp += 2; /* marks a variable with the sign under which it is already in the clause */
    for (size_t i = 0; i < n; i++) {
        struct sat_var *v = var_of(s, literals[i]);
        if (v->seen == s->stamp - (NOT(literals[i]) & 1))
            return;
        if (literals[i] == LIT_FALSE || v->seen == s->stamp - (literals[i] & 1))
            continue;
        v->seen = s->stamp - (literals[i] & 1);
        c->lits[c->n++] = literals[i];
    }
    PUSH(s->arena, s->fresh, c);
}

size_t sat_decision_level(const struct sat *s, lit l)
{
    return sat_value(s, l) != SAT_UNSET && !var_of(s, l)->reason ? var_of(s, l)->level : 0;
}

bool sat_assigned_before(const struct sat *s, lit x, lit y)
{
    EACH (l, s->trail)
        if (*l >> 1 == x >> 1 || *l >> 1 == y >> 1)
            return *l >> 1 == x >> 1;
    return false;
}

void sat_decide(struct sat *s, lit l)
{
    PUSH(s->arena, s->levels, s->trail.n);
    assign(s, l, NULL);
}

void sat_backtrack(struct sat *s, size_t level)
{
    if (level >= sat_level(s))
        return;
    while (s->trail.n > s->levels.at[level]) {
        lit l = s->trail.at[--s->trail.n];
        s->values.at[l] = s->values.at[NOT(l)] = SAT_UNSET;
    }
    s->levels.n = level;
    if (s->propagated > s->trail.n)
        s->propagated = s->trail.n;
    while (s->rechecks.n && s->rechecks.at[s->rechecks.n - 1].level > level)
        PUSH(s->arena, s->fresh, s->rechecks.at[--s->rechecks.n].clause);
}

static void watch(struct sat *s, struct clause *c, unsigned which)
{
    PUSH(s->arena, s->watches.at[c->lits[which]], {c, c->lits[1 - which]});
}

/* Literals that are not false make the best watches; then those that became false last. */
static uint32_t watch_rank(const struct sat *s, lit l)
{
    return sat_value(s, l) == SAT_FALSE ? var_of(s, l)->level : UINT32_MAX;
}

static void attach(struct sat *s, struct clause *c)
{
    c->attached = true;
    if (c->n < 2)
        return;
    for (uint32_t slot = 0; slot < 2; slot++) {
        uint32_t best = slot;
        for (uint32_t i = slot + 1; i < c->n && watch_rank(s, c->lits[best]) < UINT32_MAX; i++)
            if (watch_rank(s, c->lits[i]) > watch_rank(s, c->lits[best]))
                best = i;
        lit swapped = c->lits[slot];
        c->lits[slot] = c->lits[best];
        c->lits[best] = swapped;
    }
    watch(s, c, 0);
    watch(s, c, 1);
}

/* Takes in a clause in the middle of the search. False if it is in conflict. */
static bool admit(struct sat *s, struct clause *c)
{
    if (!c->attached)
        attach(s, c);
    lit open = LIT_FALSE;
    uint32_t false_since = 0;
    for (uint32_t i = 0; i < c->n; i++) {
        lit l = c->lits[i];
        if (sat_value(s, l) != SAT_FALSE && open != LIT_FALSE)
            return true;
        if (sat_value(s, l) != SAT_FALSE)
            open = l;
        else if (var_of(s, l)->level > false_since)
            false_since = var_of(s, l)->level;
    }
    if (sat_value(s, open) == SAT_UNSET)
        assign(s, open, c);
    if (open == LIT_FALSE || var_of(s, open)->level > false_since)
        PUSH(s->arena, s->rechecks, {c, sat_level(s)});
    return open != LIT_FALSE;
}

/* Moves the watch off lits[1], which has become false. False if there is nowhere to put it. */
static bool rewatch(struct sat *s, struct clause *c)
{
    for (uint32_t i = 2; i < c->n; i++) {
        lit l = c->lits[i];
        if (sat_value(s, l) != SAT_FALSE) {
            c->lits[i] = c->lits[1];
            c->lits[1] = l;
            watch(s, c, 1);
            return true;
        }
    }
    return false;
}

static struct clause *propagate_literal(struct sat *s, lit falsified)
{
    struct watches *list = &s->watches.at[falsified];
    struct clause *conflict = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < list->n; i++) {
        struct watch w = list->at[i];
        if (!conflict && sat_value(s, w.blocker) != SAT_TRUE) {
            struct clause *c = w.clause;
            w.blocker = c->lits[0] ^ c->lits[1] ^ falsified;
            c->lits[0] = w.blocker;
            c->lits[1] = falsified;
            enum sat_value other = sat_value(s, w.blocker);
            if (other != SAT_TRUE && rewatch(s, c))
                continue;
            if (other == SAT_FALSE)
                conflict = c;
            else if (other == SAT_UNSET)
                assign(s, w.blocker, c);
        }
        list->at[kept++] = w;
    }
    list->n = kept;
    return conflict;
}

static struct clause *find_conflict(struct sat *s)
{
    struct clause *conflict = NULL;
    size_t admitted = 0;
    while (admitted < s->fresh.n && !conflict) {
        struct clause *c = s->fresh.at[admitted++];
        conflict = admit(s, c) ? NULL : c;
    }
    if (admitted) {
        s->fresh.n -= admitted;
        memmove(s->fresh.at, s->fresh.at + admitted, s->fresh.n * sizeof(struct clause *));
    }
    for (; !conflict && s->propagated < s->trail.n; s->work++)
        conflict = propagate_literal(s, NOT(s->trail.at[s->propagated++]));
    return conflict;
}

/* Adds a clause's unseen literals to the one being learnt; returns how many are of this level. */
static size_t resolve_with(struct sat *s, struct clause *c)
{
    size_t current = 0;
    PUSH(s->arena, s->antecedents, c);
    for (uint32_t i = 0; i < c->n; i++) {
        struct sat_var *v = var_of(s, c->lits[i]);
        if (v->seen == s->stamp)
            continue;
        v->seen = s->stamp;
        if (v->level == sat_level(s))
            current++;
        else if (v->level == 0)
            PUSH(s->arena, s->settled, c->lits[i]);
        else
            PUSH(s->arena, s->learnt, c->lits[i]);
    }
    return current;
}

static void *copy_of(struct sat *s, const void *items, size_t size)
{
    return size ? memcpy(arena_alloc(s->arena, size), items, size) : NULL;
}

/* Learns the clause at the first unique implication point, and jumps back to where it is unit. */
static void learn(struct sat *s, struct clause *conflict)
{
    s->stamp++;
    s->learnt.n = s->antecedents.n = s->settled.n = 0;
    size_t open = resolve_with(s, conflict), position = s->trail.n;
    lit pivot;
    for (;;) {
        do
            pivot = s->trail.at[--position];
        while (var_of(s, pivot)->seen != s->stamp);
        if (--open == 0)
            break;
        open += resolve_with(s, var_of(s, pivot)->reason);
    }
    size_t level = 0;
    struct clause *c = new_clause(s, s->learnt.n + 1);
    c->lits[c->n++] = NOT(pivot);
    EACH (l, s->learnt) {
        c->lits[c->n++] = *l;
        if (var_of(s, *l)->level > level)
            level = var_of(s, *l)->level;
    }
    struct proof *proof = NEW(s->arena, struct proof);
    proof->antecedents.n = s->antecedents.n;
    proof->antecedents.at =
        copy_of(s, s->antecedents.at, s->antecedents.n * sizeof(struct clause *));
    proof->settled.n = s->settled.n;
    proof->settled.at = copy_of(s, s->settled.at, s->settled.n * sizeof(lit));
    c->proof = proof;
    sat_backtrack(s, level);
    admit(s, c);
}

bool sat_propagate(struct sat *s)
{
    for (struct clause *conflict; !s->refutation && (conflict = find_conflict(s));) {
        size_t level = 0;
        for (uint32_t i = 0; i < conflict->n; i++)
            if (var_of(s, conflict->lits[i])->level > level)
                level = var_of(s, conflict->lits[i])->level;
        s->conflicts++;
        sat_backtrack(s, level);
        if (level == 0)
            s->refutation = conflict;
        else
            learn(s, conflict);
    }
    return !s->refutation;
}

struct trace {
    struct sat *sat;
    struct sat_support found;
    lits pending;
    clauses unfolding;
    uint32_t given; /* the mark of variables at which to stop */
};

static struct trace start_trace(struct sat *s)
{
    s->stamp += 2;
    return (struct trace){.sat = s, .given = s->stamp - 1};
}

static lit true_side(const struct sat *s, lit l)
{
    return sat_value(s, l) == SAT_TRUE ? l : NOT(l);
}

static void trace_literal(struct trace *t, lit l)
{
    struct sat_var *v = var_of(t->sat, l);
    if (v->seen == t->given)
        PUSH(t->sat->arena, t->found.given, true_side(t->sat, l));
    else if (v->seen != t->sat->stamp)
        PUSH(t->sat->arena, t->pending, l);
    v->seen = t->sat->stamp;
}

/* Replaces a learnt clause by the clauses that the caller added. */
static void trace_clause(struct trace *t, const struct clause *start)
{
    struct arena *a = t->sat->arena;
    for (uint32_t i = 0; i < start->n; i++)
        trace_literal(t, start->lits[i]);
    PUSH(a, t->unfolding, (struct clause *)start);
    while (t->unfolding.n) {
        struct clause *c = t->unfolding.at[--t->unfolding.n];
        if (c->seen == t->sat->stamp)
            continue;
        c->seen = t->sat->stamp;
        if (!c->proof) {
            PUSH(a, t->found.clauses, c);
            continue;
        }
        PUSH_ALL(a, t->unfolding, c->proof->antecedents);
        EACH (l, c->proof->settled)
            trace_literal(t, *l);
    }
}

static struct sat_support finish_trace(struct trace *t)
{
    while (t->pending.n) {
        lit l = t->pending.at[--t->pending.n];
        const struct sat_var *v = var_of(t->sat, l);
        if (v->reason)
            trace_clause(t, v->reason);
        else if (v->level)
            PUSH(t->sat->arena, t->found.decisions, true_side(t->sat, l));
    }
    return t->found;
}

struct sat_support sat_explain_refutation(struct sat *s)
{
    struct trace t = start_trace(s);
    trace_clause(&t, s->refutation);
    return finish_trace(&t);
}

struct sat_support sat_explain(struct sat *s, lit l, lits given)
{
    struct trace t = start_trace(s);
    EACH (each, given)
        if (*each >> 1 != l >> 1)
            var_of(s, *each)->seen = t.given;
    trace_literal(&t, l);
    return finish_trace(&t);
}
