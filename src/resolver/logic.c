#include "resolver/logic.h"

#include <string.h>

enum { MOST_PAIRWISE = 5 };

static int compare_lits(const void *x, const void *y)
{
    lit p = *(const lit *)x, q = *(const lit *)y;
    return (p > q) - (p < q);
}

/* The AND of the inputs, each negated first if `flip` is 1. */
static lit conjoin(struct logic *l, const lit *inputs, size_t count, lit flip)
{
    struct arena *a = l->sat.arena;
    l->scratch.n = 0;
    for (size_t i = 0; i < count; i++) {
        if ((inputs[i] ^ flip) == LIT_FALSE)
            return LIT_FALSE;
        if ((inputs[i] ^ flip) != LIT_TRUE)
            PUSH(a, l->scratch, inputs[i] ^ flip);
    }
    SORT(l->scratch, compare_lits);
    lit *key = l->scratch.at;
    size_t n = 0;
    for (size_t i = 0; i < l->scratch.n; i++) {
        if (n && key[n - 1] == NOT(key[i]))
            return LIT_FALSE;
        if (!n || key[n - 1] != key[i])
            key[n++] = key[i];
    }
    if (n < 2)
        return n ? key[0] : LIT_TRUE;
    const lit *known = map_get_bytes(&l->gates, key, n * sizeof *key);
    if (known)
        return *known;

    lit *kept = memcpy(NEW_N(a, lit, n + 1), key, n * sizeof *key), out = sat_new_var(&l->sat);
    kept[n] = out;
    map_put_bytes(a, &l->gates, kept, n * sizeof *kept, &kept[n]);
    l->scratch.n = n;
    for (size_t i = 0; i < n; i++) {
        SAT_ADD(&l->sat, 0, NOT(out), kept[i]);
        key[i] = NOT(kept[i]);
    }
    PUSH(a, l->scratch, out);
    sat_add(&l->sat, 0, l->scratch.at, l->scratch.n);
    return out;
}

lit logic_and(struct logic *l, lits inputs)
{
    return conjoin(l, inputs.at, inputs.n, 0);
}

lit logic_or(struct logic *l, lits inputs)
{
    return NOT(conjoin(l, inputs.at, inputs.n, 1));
}

lit logic_both(struct logic *l, lit x, lit y)
{
    return conjoin(l, (const lit[]){x, y}, 2, 0);
}

lit logic_either(struct logic *l, lit x, lit y)
{
    return NOT(logic_both(l, NOT(x), NOT(y)));
}

void logic_at_least_one(struct logic *l, lit guard, lits options, uint32_t tag)
{
    l->scratch.n = 0;
    PUSH(l->sat.arena, l->scratch, NOT(guard));
    PUSH_ALL(l->sat.arena, l->scratch, options);
    sat_add(&l->sat, tag, l->scratch.at, l->scratch.n);
}

void logic_define_or(struct logic *l, lit out, lits inputs, uint32_t tag)
{
    EACH (input, inputs)
        SAT_ADD(&l->sat, 0, NOT(*input), out);
    logic_at_least_one(l, out, inputs, tag);
}

void logic_at_most_one(struct logic *l, lit guard, lits options, uint32_t tag)
{
    if (options.n <= MOST_PAIRWISE) {
        for (size_t i = 0; i < options.n; i++)
            for (size_t j = i + 1; j < options.n; j++)
                SAT_ADD(&l->sat, tag, NOT(guard), NOT(options.at[i]), NOT(options.at[j]));
        return;
    }
    lit earlier = options.at[0];
    for (size_t i = 1; i < options.n; i++) {
        SAT_ADD(&l->sat, tag, NOT(guard), NOT(earlier), NOT(options.at[i]));
        if (i + 1 < options.n)
            earlier = logic_either(l, earlier, options.at[i]);
    }
}
