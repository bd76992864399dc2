/* Makes profiles of what a store of the first format has: `requested` in each record, the files in
 * ROOT/wants, and ROOT/upgrades.json. */
#ifndef HPCPKG_STORE_MIGRATE_H
#define HPCPKG_STORE_MIGRATE_H

#include "profile/profiles.h"
#include "store/store.h"

/* These two write nothing, and take a store that is read `as_recorded`. */

/* With `thorough`, it reads the records and not the index. The notes are yet to be derived. */
bool migrate_profiles(struct store *store, bool thorough, struct profiles *out, struct diag *d);
/* For an upstream, of which only what is replaced matters. */
void migrate_notes(struct store *store, const char *root, struct profiles *out);

/* Before the profiles are written: tidies what the earlier release or a killed migration left. */
bool migrate_begin(const struct store *store, struct diag *d);
/* Once the format is raised: removes the old files, if there are any. */
void migrate_finish(const struct store *store);

#endif
