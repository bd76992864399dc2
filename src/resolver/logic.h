/* Gates over a SAT core. Each is an equivalence, so its value follows from its inputs'. */
#ifndef HPCPKG_RESOLVER_LOGIC_H
#define HPCPKG_RESOLVER_LOGIC_H

#include "resolver/sat.h"
#include "util/map.h"

struct logic {
    struct sat sat;
    struct map gates; /* equal conditions share a literal */
    lits scratch;
};

lit logic_and(struct logic *l, lits inputs);
lit logic_or(struct logic *l, lits inputs);
lit logic_both(struct logic *l, lit x, lit y);
lit logic_either(struct logic *l, lit x, lit y);
/* Makes `out` equal to the OR of `inputs`. `tag` goes on the clause that needs one of them. */
void logic_define_or(struct logic *l, lit out, lits inputs, uint32_t tag);
/* Under `guard`, at least or at most one of `options`. */
void logic_at_least_one(struct logic *l, lit guard, lits options, uint32_t tag);
void logic_at_most_one(struct logic *l, lit guard, lits options, uint32_t tag);

#endif
