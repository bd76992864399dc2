/* JUnit XML, as GitLab, GitHub Actions and Jenkins read it. */
#ifndef HPCPKG_REPORT_JUNIT_H
#define HPCPKG_REPORT_JUNIT_H

#include "testing/tester.h"

struct test_case {
    const char *group, *name;
    double seconds;
    const char *failure, *skipped; /* why; NULL if it passed */
    const char *output;
    figures figures;
};
typedef VEC(struct test_case) test_cases;

bool junit_write(const char *path, const char *suite, test_cases cases, struct diag *d);

#endif
