/* A small conflict-learning SAT core. The caller makes every decision, and may add variables and
 * clauses at any time. There are no restarts and no clause is ever deleted. */
#ifndef HPCPKG_RESOLVER_SAT_H
#define HPCPKG_RESOLVER_SAT_H

#include "util/arena.h"

#include <stdint.h>

/* Twice the variable's number, plus one if negated. */
typedef uint32_t lit;
typedef VEC(lit) lits;

enum { LIT_TRUE, LIT_FALSE };
enum sat_value { SAT_FALSE = -1, SAT_UNSET, SAT_TRUE };

static inline lit NOT(lit l)
{
    return l ^ 1U;
}

struct clause {
    uint32_t n;
    uint32_t tag; /* the caller's; learnt clauses have none */
    bool attached;
    uint32_t seen;
    const struct proof *proof; /* set for a learnt clause */
    lit lits[];
};
typedef VEC(struct clause *) clauses;

struct sat_var {
    uint32_t level, seen;
    struct clause *reason;
};

struct sat {
    struct arena *arena;
    VEC(int8_t) values; /* by literal */
    VEC(struct watches) watches;
    VEC(struct sat_var) vars;
    lits trail;
    VEC(size_t) levels; /* where each decision is on the trail */
    size_t propagated;
    clauses fresh;
    VEC(struct recheck) rechecks;
    const struct clause *refutation;
    lits learnt;
    clauses antecedents;
    lits settled;
    uint32_t stamp;
    size_t conflicts;
    size_t work; /* literals propagated: a measure of time that is the same on every run */
};

void sat_init(struct sat *s, struct arena *a);
lit sat_new_var(struct sat *s);
/* Constants and repeats are dropped. It takes effect at the next sat_propagate. */
void sat_add(struct sat *s, uint32_t tag, const lit *literals, size_t n);
#define SAT_ADD(s, tag, ...)                                                                       \
    sat_add((s), (tag), (const lit[]){__VA_ARGS__}, COUNT(((const lit[]){__VA_ARGS__})))

static inline enum sat_value sat_value(const struct sat *s, lit l)
{
    return (enum sat_value)s->values.at[l];
}

static inline size_t sat_level(const struct sat *s)
{
    return s->levels.n;
}

/* The level that `l` or its negation opened as a decision, or 0 if it is not one. */
size_t sat_decision_level(const struct sat *s, lit l);
/* Both must have a value. */
bool sat_assigned_before(const struct sat *s, lit x, lit y);
void sat_decide(struct sat *s, lit l);
void sat_backtrack(struct sat *s, size_t level);
/* Propagates, learning from each conflict and jumping back. False if there is no solution. */
bool sat_propagate(struct sat *s);

/* What a conclusion rests on: clauses that the caller added, and literals taken as they stand. */
struct sat_support {
    clauses clauses;
    lits decisions, given;
};
struct sat_support sat_explain_refutation(struct sat *s);
/* Why the true literal `l` is so. The search goes no further back than those in `given`. */
struct sat_support sat_explain(struct sat *s, lit l, lits given);

#endif
