#include "unit.h"

#include "util/fs.h"

#include <stdlib.h>

static struct arena arena;
struct arena *const A = &arena;

uint32_t random_below(uint64_t *state, uint32_t bound)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33) % bound;
}

json_t *read_vectors(const char *name)
{
    const char *text =
        fs_read_or_null(A, path_join(A, str_or(getenv("HPCPKG_DATA"), "../shared/data"), name));
    if (!text)
        skip();
    json_t *rows = json_array();
    strs lines = str_split(A, str_or(text, ""), "\n");
    EACH (line, lines)
        json_array_append_new(rows, json_loads(*line, 0, NULL));
    return rows;
}

int main(void)
{
    const struct suite suites[] = {UTIL_SUITE, SPEC_SUITE, SAT_SUITE, BUILD_SUITE, RECIPE_SUITE};
    VEC(struct CMUnitTest) all = {0};
    for (size_t i = 0; i < COUNT(suites); i++)
        for (size_t j = 0; j < suites[i].n; j++)
            PUSH(A, all, suites[i].tests[j]);
    int failed = _cmocka_run_group_tests("unit", all.at, all.n, NULL, NULL);
    arena_free(A);
    return failed != 0;
}
