/* The records that a root has imported. They are kept by product and not by package, so that they
 * also count for a recipe that comes later, or is only a stack's. docs/contributing/formats.md has
 * the format. */
#ifndef HPCPKG_ADVISORY_DATABASE_H
#define HPCPKG_ADVISORY_DATABASE_H

#include "advisory/nvd.h"
#include "recipe/repos.h"
#include "util/map.h"
#include "util/sql.h"

/* Start one with the first two members. The file is opened when it is first needed. */
struct advisory_db {
    struct arena *arena;
    const char *path;
    struct sql *file; /* NULL if there is none */
    bool is_open;
    const char *problem;      /* once the file has turned out to be of no use */
    struct advisory_db *next; /* an upstream's, which count too and are never changed */
};

/* Adds the records in another root's file, unless they count already. */
void advisory_db_add(struct advisory_db *all, const char *path);
void advisory_db_close(struct advisory_db *all);
/* False if anything that was asked so far may have got a wrong answer; with `thorough`, if the file
 * is damaged anywhere. */
bool advisory_db_is_sound(struct advisory_db *all, bool thorough, struct diag *d);
/* An `amend` for repos, whose context is a struct advisory_db. */
const struct recipe *advisory_db_amend(void *context, const struct recipe *recipe);

/* A record that may be about a package, and whose product or versions are in doubt. */
struct unplaced {
    const char *id, *name, *summary;
};
typedef VEC(struct unplaced) unplaced_list;
/* By id. Of those with no product, it takes the ones whose text names a package. */
unplaced_list advisory_db_unplaced(struct advisory_db *all, recipe_list recipes);

/* A copy of the file at `temp`, which has to be committed and closed. */
bool advisory_db_copy(struct advisory_db *all, const char *temp, struct sql **out, struct diag *d);
/* It takes the place of any earlier revision. *taken is false if there is a later one. */
bool advisory_db_put(struct arena *a, struct sql *copy, const struct nvd_record *record,
                     bool *taken, struct diag *d);
/* The keys under which a package's records are; none if it has no CPE. */
strs advisory_db_keys(struct arena *a, const struct recipe *recipe);

#endif
