#include "unit.h"

#include "resolver/sat.h"

enum { VARS = 9, MOST_CLAUSES = 48 };

struct formula {
    lit clauses[MOST_CLAUSES][3];
    size_t sizes[MOST_CLAUSES], n;
};

/* Variable 1 is the highest bit, so the largest model is the one that deciding true in order finds.
 */
static bool holds(lit l, unsigned model)
{
    return ((model >> (VARS - (l >> 1))) & 1) != (l & 1);
}

static int best_model(const struct formula *f, const bool *used)
{
    for (int model = (1 << VARS) - 1; model >= 0; model--) {
        bool all = true;
        for (size_t c = 0; c < f->n && all; c++) {
            all = used && !used[c];
            for (size_t i = 0; i < f->sizes[c]; i++)
                all |= holds(f->clauses[c][i], (unsigned)model);
        }
        if (all)
            return model;
    }
    return -1;
}

static void assert_fully_propagated(const struct sat *s, const struct formula *f, size_t added)
{
    for (size_t c = 0; c < added; c++) {
        lit open = LIT_FALSE;
        bool settled = false;
        for (size_t i = 0; i < f->sizes[c]; i++) {
            lit l = f->clauses[c][i];
            settled |= sat_value(s, l) == SAT_TRUE ||
                       (sat_value(s, l) == SAT_UNSET && open != LIT_FALSE && open != l);
            open = sat_value(s, l) == SAT_UNSET ? l : open;
        }
        assert_true(settled);
    }
}

/* Clauses arrive between decisions, as they do when recipes are read during the search. */
static int solve_lazily(struct sat *s, const struct formula *f, uint64_t *seed)
{
    for (size_t added = 0; sat_propagate(s);) {
        assert_fully_propagated(s, f, added);
        lit next = 2;
        while (next <= 2 * VARS && sat_value(s, next) != SAT_UNSET)
            next += 2;
        if (added < f->n && (next > 2 * VARS || random_below(seed, 3))) {
            for (uint32_t n = 1 + random_below(seed, 4); n && added < f->n; n--, added++)
                sat_add(s, (uint32_t)added, f->clauses[added], f->sizes[added]);
        } else if (next <= 2 * VARS) {
            sat_decide(s, next);
        } else {
            int model = 0;
            for (lit l = 2; l <= 2 * VARS; l += 2)
                model = model * 2 + (sat_value(s, l) == SAT_TRUE);
            return model;
        }
    }
    return -1;
}

static void the_first_model_is_the_best_and_a_refutation_is_real(void **state)
{
    uint64_t seed = 7;
    size_t refuted = 0;
    (void)state;
    for (int round = 0; round < 3000; round++) {
        struct arena scratch = {0};
        struct formula f = {.n = 10 + random_below(&seed, MOST_CLAUSES - 10)};
        struct sat s;
        for (size_t c = 0; c < f.n; c++) {
            f.sizes[c] = random_below(&seed, 30) ? 3 - !random_below(&seed, 5) : 1;
            for (size_t i = 0; i < f.sizes[c]; i++)
                f.clauses[c][i] = 2 + random_below(&seed, 2 * VARS);
        }
        sat_init(&s, &scratch);
        for (int v = 0; v < VARS; v++)
            sat_new_var(&s);
        int model = solve_lazily(&s, &f, &seed);
        assert_int_equal(model, best_model(&f, NULL));
        if (model < 0) {
            bool used[MOST_CLAUSES] = {0};
            struct sat_support support = sat_explain_refutation(&s);
            EACH (clause, support.clauses)
                used[(*clause)->tag] = true;
            assert_int_equal(best_model(&f, used), -1);
            refuted++;
        }
        arena_free(&scratch);
    }
    assert_in_range(refuted, 300, 2700);
}

static const struct CMUnitTest TESTS[] = {
    cmocka_unit_test(the_first_model_is_the_best_and_a_refutation_is_real)};
const struct suite SAT_SUITE = {TESTS, COUNT(TESTS)};
