/* Keeps the index and the modulefiles in step with the store's records. */
#ifndef HPCPKG_INSTALL_PUBLISH_H
#define HPCPKG_INSTALL_PUBLISH_H

#include "config/config.h"
#include "store/store.h"

/* For an install whose record has been written. Doing it twice does no harm. */
bool publish_install(struct store *store, const struct config *config, struct repos *repos,
                     const struct node *node, bool requested, struct diag *d);
/* Takes the module away before the files, so that nobody loads half an install. */
bool publish_removal(struct store *store, const struct config *config, const struct node *node,
                     struct diag *d);
/* Writes every modulefile again, from the recipes as they are now, and removes those whose install
 * is gone. */
bool publish_all(struct store *store, const struct config *config, struct repos *repos,
                 size_t *count, struct diag *d);

#endif
