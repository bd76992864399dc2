/* A cached summary of one repository: what cannot be known without reading every recipe. */
#ifndef HPCPKG_RECIPE_REPO_INDEX_H
#define HPCPKG_RECIPE_REPO_INDEX_H

#include "util/diag.h"

#include <sys/stat.h>

enum fact_kind {
    FACT_NEEDS,    /* the recipe `subject` may depend on `value` */
    FACT_PROVIDES, /* `owner` may provide the virtual `subject` */
    FACT_SETS,     /* a dependency of `owner` sets `subject`'s `key` */
    FACT_NAMES,    /* a spec in `owner` mentions `key=value` for `subject` */
    FACT_VARIANT,  /* `owner` has a variant or an alias called `subject` */
    FACT_BROKEN,   /* `owner` does not load, and `value` says why; `subject` is empty */
    FACT_CONSULTS, /* what is known of `subject` rests on the file `value`, stamped `key` */
};

struct fact {
    enum fact_kind kind;
    const char *subject, *owner, *key, *value;
};
typedef VEC(struct fact) facts;

struct repo_index;

/* Opens the index kept in `cache_dir`, or builds it. An opened one may be out of date.
 * `later` are the repositories in which its recipes look for those that they extend. */
bool repo_index_open(struct arena *a, const char *repo_dir, strs later, const char *cache_dir,
                     struct repo_index **out, struct diag *d);
/* Looks at every recipe file and reads again those that changed. */
bool repo_index_refresh(struct repo_index *index, bool *changed, struct diag *d);

bool repo_index_has(const struct repo_index *index, const char *name);
/* Whether this is the recipe file that was read for `name`, and those it consults are unchanged.
 * `st` is NULL if there is none now. */
bool repo_index_agrees(const struct repo_index *index, const char *name, const struct stat *st);
/* Appends the facts of one kind about one subject, in a fixed order. */
void repo_index_facts(struct arena *a, const struct repo_index *index, enum fact_kind kind,
                      const char *subject, facts *out);
/* Appends every subject of facts of one kind. */
void repo_index_subjects(struct arena *a, const struct repo_index *index, enum fact_kind kind,
                         strs *out);

#endif
