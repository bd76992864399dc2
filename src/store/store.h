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
    bool prepared;
};

/* Opens for reading, which writes nothing. A root that does not exist is an empty store. */
bool store_open(struct arena *a, const char *root, const char *os,
                const struct store_settings *settings, struct store *out, struct diag *d);
/* Makes the root if need be, with its permissions and its kind of lock. It precedes any write. */
bool store_prepare(struct store *store, struct diag *d);
/* As store_prepare, and makes the index anew if it is lost. */
bool store_make_writable(struct store *store, struct diag *d);
void store_close(struct store *store);

const char *store_prefix_for(const struct store *store, const struct node *node);
/* Whether a path ends as those do, so that it is no folder of someone else's. */
bool store_names_prefix(const char *path);

/* These return installs that are whole: their record is there, and so are their dependencies'.
 * All but store_installs also return the externals that installs were linked with. */
const struct node *store_get(struct store *store, const char *hash);
nodes store_by_name(struct store *store, const char *name);
nodes store_by_hash_prefix(struct store *store, const char *prefix);
/* By name, then version, then age. With `broken`, those that are not whole are included. */
nodes store_installs(struct store *store, const char *name_or_null, bool broken);
/* The installs that need this one in order to run, directly. */
nodes store_dependents(struct store *store, const struct node *node);

/* Drops what has been read, so that other processes' changes are seen. */
void store_forget(struct store *store);

/* Puts in the index the install whose record is in `prefix`. */
bool store_index(struct store *store, const char *prefix, struct diag *d);
/* Notes that an install was asked for by name. */
bool store_mark_requested(struct store *store, const struct node *node, struct diag *d);
/* The record goes first, so that an interrupted removal leaves no half of an install. Until
 * store_unindex it is listed as broken, so that the removal can be run again. */
bool store_remove(struct store *store, const struct node *node, struct diag *d);
bool store_unindex(struct store *store, nodes removed, struct diag *d);

#endif
