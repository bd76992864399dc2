/* The store: a prefix for each install, holding its own record, and an index over the records.
 * An install exists from the moment its record does. */
#ifndef HPCPKG_STORE_STORE_H
#define HPCPKG_STORE_STORE_H

#include "config/store.h"
#include "profile/roots.h"
#include "store/index.h"
#include "store/upstreams.h"
#include "util/map.h"

/* What a store and all its reopened copies remember, for as long as the first lasts. */
struct store_memory {
    struct arena *arena;
    struct map told; /* the hashes whose losses have been warned of */
    struct record_memory records;
    /* For profiles.c. */
    const struct profiles *profiles;
    const char *seal;
    struct root_lists lists;
    struct diag problem;
    struct map of_upstreams;
};

struct store {
    struct arena *arena;
    const char *root, *os;
    const char *opt; /* the folder of the prefixes */
    const struct store_settings *settings;
    struct upstreams upstreams;
    struct store_index index;
    struct store_reading *read;      /* what has been read since store_forget */
    const struct profiles *profiles; /* likewise */
    const struct profiles *assumed;  /* unless NULL, these count in place of the stored ones */
    struct store_memory *memory;
    bool as_recorded; /* `requested` is what a record of the first format says, for migrate.c */
    bool outlines;    /* installs are read for a listing alone */
    bool prepared;
};

/* Opens for reading, which writes nothing. A root that does not exist is an empty store. `d` has to
 * last as long as the store: queries warn there of what is damaged. With a NULL `os` it may be any
 * machine's, and must then only be read. */
bool store_open(struct arena *a, const char *root, const char *os,
                const struct store_settings *settings, struct store *out, struct diag *d);
/* The same store, read afresh into another arena. It has to be closed too. */
struct store store_reopen(const struct store *store, struct arena *a);
/* Whether this user may write to the root, or it is yet to be made. */
bool store_is_writable(const struct store *store);
/* Makes the root if need be, with its permissions and its kind of lock. It precedes any write. */
bool store_prepare(struct store *store, struct diag *d);
void store_close(struct store *store);

const char *store_prefix_for(const struct store *store, const struct node *node);
/* Makes a new node INSTALLED, where and as `install` is. */
void store_place_as(struct node *node, const struct node *install);

/* These return installs that are whole: their record is there, and so are those of all that they
 * were made with. The first three also return the externals that installs were linked with, and the
 * installs of upstreams. A hash means the copy in the nearest root that has one. */
const struct node *store_get(struct store *store, const char *hash);
nodes store_by_name(struct store *store, const char *name);
nodes store_by_hash_prefix(struct store *store, const char *prefix);
/* This root's own installs, by name, then version, then age. With `broken`, those that are not
 * whole are included. */
nodes store_installs(struct store *store, const char *name_or_null, bool broken);
/* Likewise, together with the whole installs of upstreams. */
nodes store_usable(struct store *store, const char *name_or_null, bool broken);
/* Installs among which are all that fit the term, found without reading many others: as from
 * store_usable, or with `own_only` as from store_installs with the broken ones. NULL fits all. */
nodes store_candidates(struct store *store, const struct term *term, bool own_only);
/* The packages that have an install, whole or not, here or in an upstream. Some may come twice. */
strs store_names(struct store *store);
/* A set of hashes: these installs, all that need one of them or were built with one, however
 * indirectly, and perhaps others. NULL if an index cannot tell. */
const struct map *store_at_or_above(struct store *store, nodes installs);
/* As store_get, but the install need not be whole. */
const struct node *store_present(struct store *store, const char *hash);
/* The installs of upstreams that were asked for in this root, or that its installs need. */
nodes store_borrowed(struct store *store);
/* Puts installs in the order of store_installs. */
void store_sort(nodes installs);
int store_compare(const struct node *p, const struct node *q);
/* For an install that is not whole, a line for each install that it needs and that is gone. */
strs store_lost(struct store *store, const struct node *install);
/* The bytes in an install's files, as they were when it was made, or -1. */
double store_size(struct store *store, const struct node *install);

/* The same store, for a listing that takes a fraction of the time. A node of it may have only its
 * name, version, hash and `install`, and store_text stands in for node_text. It has to be closed.
 */
struct store store_outlines(const struct store *store);
const char *store_text(struct store *store, const struct node *install);

/* Drops what has been read, so that other processes' changes are seen. */
void store_forget(struct store *store);
/* Until store_forget, answers rest on the records alone; see index_examine. */
bool store_examine(struct store *store, struct diag *d);
bool store_index(struct store *store, struct index_change change, struct diag *d);

/* Refuses to make an install anew whose loss may only be an upstream that is not mounted. */
bool store_may_mend(struct store *store, const struct node *node, struct diag *d);
/* Removes what an unfinished build has left of a prefix, or an install that was made with a prefix
 * which is gone, and whose place another has taken. Fails if it may be any other install. */
bool store_vacate(struct store *store, const struct node *node, struct diag *d);

#endif
