/* A change to the modules: their lock, the store as it is under that lock, and the updates that
 * keep them in step with it. It serves publish.c and publish_change.c. */
#ifndef HPCPKG_MODULES_TRANSACTION_H
#define HPCPKG_MODULES_TRANSACTION_H

#include "modules/files.h"
#include "modules/publish.h"

struct transaction {
    struct publisher *pub;
    struct arena scratch;
    struct store store;
    struct lock store_lock, lock;
    struct module_settings kept;
    struct map leaving;            /* the hashes of installs that are to count as gone already */
    const struct profiles *before; /* while the profiles change; the store then assumes the new */
    struct layout layout;
    struct module_update update;
    size_t looked_at;
};

/* Takes the modules' lock. The transaction has to be ended even if this fails. */
bool transaction_begin(struct publisher *pub, struct transaction *t, struct diag *d);
/* Likewise, and first takes a share of the store's lock. */
bool transaction_enter(struct publisher *pub, struct transaction *t, struct diag *d);
/* Gives `ok`. */
bool transaction_end(struct transaction *t, bool ok);
/* This precedes the rest. With `may_change`, the configuration's settings take the place of the
 * stored ones. */
bool transaction_choose_settings(struct transaction *t, bool may_change, struct diag *d);
/* Makes `update` cover one package, or all. */
void transaction_gather(struct transaction *t, const char *package_or_null);
bool transaction_update_all(struct transaction *t, struct diag *d);
/* `changed` are nodes of the transaction's store. */
bool transaction_update(struct transaction *t, nodes changed, struct diag *d);
/* Writes the settings, and the files that a shell sources. */
bool transaction_write_settings(struct transaction *t, struct diag *d);

#endif
