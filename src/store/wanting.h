/* Writes down that somebody wants installs. Each of these needs the store prepared, and its lock
 * held at least shared, so that nothing is removed meanwhile. */
#ifndef HPCPKG_STORE_WANTING_H
#define HPCPKG_STORE_WANTING_H

#include "graph/succession.h"
#include "store/store.h"
#include "store/wants.h"

/* WANT_ALSO comes before the work, so that a kill leaves the old and the new wanted, and WANT_ONLY
 * once it is done. A direct request only ever adds. */
enum want_mode { WANT_ALSO, WANT_ONLY };

/* The roots need not be installed yet, and externals are passed over. WANTER_NONE writes nothing.
 */
bool wanting_record(struct store *store, struct wanter by, nodes roots, enum want_mode mode,
                    struct diag *d);
/* For a requested install whose record is about to be made anew: it stays wanted. */
bool wanting_hold(struct store *store, const char *hash, struct diag *d);
/* Whether WANT_ONLY has anything to write, and may. It needs no lock. */
bool wanting_is_due(struct store *store, struct wanter by, nodes roots);
/* Before an upgrade installs: the stacks and requests that want an install want its successor too.
 */
bool wanting_pass_on(struct store *store, successions list, struct diag *d);
struct upgrade;
/* Before a rollback: a stack that dropped an install for its successor wants it again. */
bool wanting_pass_back(struct store *store, const struct upgrade *undone, struct diag *d);

#endif
