/* Reads installs from the indexes of a store and its upstreams, and judges which are whole. The
 * queries themselves are declared in store.h. */
#ifndef HPCPKG_STORE_QUERY_H
#define HPCPKG_STORE_QUERY_H

#include "store/store.h"

/* Drops what has been read. The nodes last as long as the store's arena. */
void query_close(struct store *store);

#endif
