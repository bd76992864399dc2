/* Versions and sets of them. Order: words < numbers < branch names, and 1.0rc1 < 1.0 < 1.0.0. */
#ifndef HPCPKG_SPEC_VERSION_H
#define HPCPKG_SPEC_VERSION_H

#include "util/diag.h"

struct version {
    const char *text;
    const char *key; /* versions compare as their keys do under strcmp */
};

/* Both ends are included. The texts are empty at an open end. */
struct version_range {
    struct version low, high;
    bool exact;
};

/* Sorted and disjoint. A zeroed set stands for every version. */
typedef VEC(struct version_range) version_set;

bool version_is_valid(const char *text);
struct version version_make(struct arena *a, const char *text);
int version_compare(struct version x, struct version y);
bool version_is_prerelease(struct version v);
/* Whether the version starts with, or has anywhere, a word such as `main` or `develop`. */
bool version_starts_with_branch(struct version v);
bool version_has_branch(struct version v);

/* Parses what follows `@`, such as `1.2:1.4,=2.0`. */
bool versions_parse(struct arena *a, const char *text, version_set *out, struct diag *d);
const char *versions_text(struct arena *a, version_set set);
bool versions_contain(version_set set, struct version v);
bool versions_overlap(version_set x, version_set y);
/* False if they have no version in common. */
bool versions_intersect(struct arena *a, version_set x, version_set y, version_set *out);

#endif
