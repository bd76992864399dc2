/* Looking after a store: checking it, and making anew what follows from its records. Nothing here
 * makes a store of a folder that is none. */
#ifndef HPCPKG_MANAGE_UPKEEP_H
#define HPCPKG_MANAGE_UPKEEP_H

#include "modules/publish.h"

/* Makes the store's answers rest on its records. Fails if one cannot be believed, unless it is of
 * an install that is `leaving`. */
bool upkeep_trust_records(struct store *store, nodes leaving, struct diag *d);
/* After upkeep_trust_records: brings the index up to date, and makes it anew if it was damaged. */
bool upkeep_mend_index(struct store *store, struct diag *d);

/* Makes the index and the modulefiles anew from the records. */
bool upkeep_reindex(struct publisher *pub, size_t *count, struct diag *d);
/* The modulefiles alone. */
bool upkeep_refresh(struct publisher *pub, size_t *count, struct diag *d);

typedef VEC(struct diag) damages;
/* What is wrong with the index and the store's other files, and with records that belong to no
 * install which is listed. */
damages upkeep_verify_store(struct store *store);
/* A line for each thing that is wrong with an install's record, files or libraries. */
strs upkeep_verify(struct arena *a, struct host *host, struct store *store,
                   const struct node *install);

#endif
