/* The records that a root has imported. They are kept by product and not by package, so that they
 * also count for a recipe that comes later, or is only a stack's. docs/store.md has the format. */
#ifndef HPCPKG_ADVISORY_IMPORTED_H
#define HPCPKG_ADVISORY_IMPORTED_H

#include "advisory/nvd.h"
#include "recipe/repos.h"
#include "util/map.h"
#include "util/sql.h"

/* Start one with the first two members. The file is opened when it is first needed. */
struct imported_records {
    struct arena *arena;
    const char *path;
    struct sql *file; /* NULL if there is none */
    bool is_open;
    const char *problem;           /* once the file has turned out to be of no use */
    struct imported_records *next; /* an upstream's, which count too and are never changed */
};

/* Adds the records in another root's file, unless they count already. */
void imported_add(struct imported_records *all, const char *path);
void imported_close(struct imported_records *all);
/* False if anything that was asked so far may have got a wrong answer; with `thorough`, if the file
 * is damaged anywhere. */
bool imported_are_sound(struct imported_records *all, bool thorough, struct diag *d);
/* An `amend` for repos, whose context is a struct imported_records. */
const struct recipe *imported_amend(void *context, const struct recipe *recipe);

/* A record that may be about a package, and does not say for which versions. */
struct unplaced {
    const char *id, *name, *summary;
};
typedef VEC(struct unplaced) unplaced_list;
/* By id. Of those with no product, it takes the ones whose text names a package. */
unplaced_list imported_unplaced(struct imported_records *all, recipe_list recipes);

/* A copy of the file at `temp`, which has to be committed and closed. */
bool imported_copy(struct imported_records *all, const char *temp, struct sql **out,
                   struct diag *d);
/* It takes the place of any earlier revision. *taken is false if there is a later one. */
bool imported_put(struct arena *a, struct sql *copy, const struct nvd_record *record, bool *taken,
                  struct diag *d);
/* The keys under which a package's records are; none if it has no CPE. */
strs imported_keys(struct arena *a, const struct recipe *recipe);

#endif
