/* Keeps the index and the modulefiles in step with the store's records. */
#ifndef HPCPKG_MODULES_PUBLISH_H
#define HPCPKG_MODULES_PUBLISH_H

#include "modules/publisher.h"

/* Those of these installs that lack a module. */
nodes publish_lacking(struct publisher *pub, nodes installed);
/* For an install whose record has been written. Doing it twice does no harm. Among many builds that
 * end in quick succession, it may be put off until publish_rest. */
bool publish_install(struct publisher *pub, const struct node *node, struct diag *d);
bool publish_rest(struct publisher *pub, struct diag *d);
/* Tidies what a killed switch of names has left, if anything. */
bool publish_settle(struct publisher *pub, struct diag *d);
/* Replaces the list of an install's checks that are yet to be run. It takes the store's lock. */
bool publish_owed(struct publisher *pub, const struct node *install, strs owed, struct diag *d);

/* Gives a module to each of the host's copies in `list` that can have one, and keeps it until the
 * request is taken back, without `asked`. It takes the store's lock. */
bool publish_host_copies(struct publisher *pub, nodes list, bool asked, struct diag *d);

#endif
