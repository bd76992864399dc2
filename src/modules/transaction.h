/* A turn at the modules: their lock, the store as it is then, and the updates that keep them in
 * step with it. It serves publish.c and switch.c. */
#ifndef HPCPKG_MODULES_TRANSACTION_H
#define HPCPKG_MODULES_TRANSACTION_H

#include "modules/files.h"
#include "modules/publisher.h"

struct transaction {
    struct publisher *pub;
    struct arena scratch;
    struct store store;
    struct lock lock;
    struct module_settings kept;
    struct map leaving;            /* the hashes of installs that are to count as gone already */
    const struct profiles *before; /* while the profiles change; the store then assumes the new */
    struct layout layout;
    struct module_update update;
    size_t looked_at;
};

/* It has to be ended even if it fails. */
bool transaction_begin(struct publisher *pub, struct transaction *t, struct diag *d);
/* Gives `ok`. */
bool transaction_end(struct transaction *t, bool ok);
/* It precedes the rest. With `may_change`, the configuration's take the place of the stored ones.
 */
bool transaction_choose_settings(struct transaction *t, bool may_change, struct diag *d);
/* Makes `update` cover one package, or all. */
void transaction_gather(struct transaction *t, const char *package_or_null);
bool transaction_update_all(struct transaction *t, struct diag *d);
/* `changed` are nodes of the turn's store. */
bool transaction_update(struct transaction *t, nodes changed, struct diag *d);
/* Writes the settings, and the files that a shell sources. */
bool transaction_write_settings(struct transaction *t, struct diag *d);

#endif
