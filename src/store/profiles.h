/* The profiles of a store and of its upstreams, whatever format they are in. */
#ifndef HPCPKG_STORE_PROFILES_H
#define HPCPKG_STORE_PROFILES_H

#include "profile/profiles.h"
#include "store/lock.h"
#include "store/store.h"

/* The profiles as they were when the store was last read, or as `store->assumed` has them. They are
 * empty if they cannot be believed. */
const struct profiles *store_profiles(struct store *store);
/* Likewise, but it fails if they cannot be believed. */
bool store_need_profiles(struct store *store, const struct profiles **out, struct diag *d);
/* An upstream's profiles, of which only the notes are read. */
const struct profiles *store_upstream_profiles(struct store *store, const char *root);

/* The generations of one profile, or with NULL of all, the latest first. `problems` gets a line for
 * each that cannot be read. */
generations store_history(struct store *store, const struct profiles *p, const struct profile *only,
                          strs *problems);

/* A copy that may be changed. To write it back, hold the lock of the modules from before. */
bool store_read_profiles(struct store *store, struct profiles *out, struct diag *d);
/* The paths of the file's two copies. The first counts, and so is written last. */
strs store_profiles_paths(struct arena *a, const char *root);
/* Writes the files of the fresh generations and of new lists of roots. They count only once the
 * profiles are written. */
bool store_write_generations(struct store *store, const struct profiles *p, struct diag *d);
bool store_write_profiles(struct store *store, const char *text, struct diag *d);

/* Gives a prepared store its file of profiles, and with it today's format, unless it has them.
 * `store_lock` is not held; it waits for the commands of an earlier release to end. */
bool store_establish_profiles(struct store *store, struct lock store_lock, struct diag *d);

#endif
