/* Each file lists its tests; main.c runs them all as one group. */
#ifndef HPCPKG_TESTS_UNIT_H
#define HPCPKG_TESTS_UNIT_H

#include "util/json.h"

#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

struct suite {
    const struct CMUnitTest *tests;
    size_t n;
};

extern const struct suite SPEC_SUITE, SAT_SUITE, UTIL_SUITE, BUILD_SUITE, RECIPE_SUITE;

/* Freed when the tests end. */
extern struct arena *const A;

/* A seeded number below `bound`. */
uint32_t random_below(uint64_t *state, uint32_t bound);
/* The rows of a JSON-lines file of the outside test data. Skips the test if it is not there. */
json_t *read_vectors(const char *name);

#endif
