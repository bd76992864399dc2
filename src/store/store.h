/* The store: a prefix for each install, holding its own record, and an index over the records.
 * An install exists from the moment its record does. */
#ifndef HPCPKG_STORE_STORE_H
#define HPCPKG_STORE_STORE_H

#include "config/store.h"
#include "store/index.h"
#include "util/map.h"

struct store {
    struct arena *arena;
    const char *root, *os;
    const char *opt; /* the folder of the prefixes */
    const struct store_settings *settings;
    struct store_index index;
    struct map nodes; /* by hash, as they are read */
    bool outlines;    /* they are read for a listing alone */
    bool prepared;
};

/* Opens for reading, which writes nothing. A root that does not exist is an empty store. `d` has to
 * last as long as the store: queries warn there of what is damaged. */
bool store_open(struct arena *a, const char *root, const char *os,
                const struct store_settings *settings, struct store *out, struct diag *d);
/* The same store, read afresh into another arena. It has to be closed too. */
struct store store_view(const struct store *store, struct arena *a);
/* Makes the root if need be, with its permissions and its kind of lock. It precedes any write. */
bool store_prepare(struct store *store, struct diag *d);
void store_close(struct store *store);

const char *store_prefix_for(const struct store *store, const struct node *node);

/* These return installs that are whole: their record is there, and so are their dependencies'.
 * All but store_installs also return the externals that installs were linked with. */
const struct node *store_get(struct store *store, const char *hash);
nodes store_by_name(struct store *store, const char *name);
nodes store_by_hash_prefix(struct store *store, const char *prefix);
/* By name, then version, then age. With `broken`, those that are not whole are included. */
nodes store_installs(struct store *store, const char *name_or_null, bool broken);

struct listed {
    const char *hash, *text;
};
typedef VEC(struct listed) listing;
/* Every whole install, in that order, as node_text has it. It takes a fraction of the time. */
listing store_listing(const struct store *store);

/* Drops what has been read, so that other processes' changes are seen. */
void store_forget(struct store *store);
/* Until store_forget, answers rest on the records alone; see index_examine. */
bool store_examine(struct store *store, struct diag *d);
bool store_index(struct store *store, struct index_change change, struct diag *d);

/* Removes what an unfinished build has left of a prefix. Fails if that may be an install. */
bool store_vacate(struct store *store, const struct node *node, struct diag *d);

#endif
