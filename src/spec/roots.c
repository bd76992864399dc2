#include "spec/roots.h"

spec_list spec_roots(struct arena *a, const struct spec *spec)
{
    spec_list list = {0};
    EACH (term, spec->terms) {
        if (!term->caret || !list.n)
            PUSH(a, list, {{0}});
        PUSH(a, list.at[list.n - 1].terms, *term);
    }
    return list;
}
