/* Runs a recipe's `tests` against an install, as a package that depends on it would use it. */
#ifndef HPCPKG_TESTING_TESTER_H
#define HPCPKG_TESTING_TESTER_H

#include "host/host.h"
#include "store/store.h"
#include "testing/two_nodes.h"

enum test_outcome { TEST_PASSED, TEST_FAILED, TEST_SKIPPED };

/* What a test has measured. */
struct figure {
    const char *name;
    double value;
};
typedef VEC(struct figure) figures;

struct test_result {
    const char *name;
    enum test_outcome outcome;
    const char *detail; /* why it failed or was skipped */
    const char *output;
    double seconds;
    figures figures;
    bool two_nodes;
};

struct tester {
    struct arena *arena;
    struct store *store;
    struct host *host;
    void (*report)(void *context, const struct test_result *result);
    void *context;
    const struct two_nodes *two_nodes; /* for the tests that need two nodes; NULL skips them */
    const char *match;                 /* a pattern for the names of those to run; NULL runs all */
};

/* The checks run too if the install owes any, and *owed is those that have still not passed. False
 * only if the tests could not be run. The store is not written to. */
bool tester_run(const struct tester *s, const struct node *install, strs *owed, struct diag *d);
/* For a copy that hpcpkg did not build: its checks, and with `tests` those too. */
bool tester_check(const struct tester *s, const struct node *copy, bool tests, struct diag *d);

#endif
