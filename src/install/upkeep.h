/* Looking after a store: removing installs, clearing out what failures left, and checking it. */
#ifndef HPCPKG_INSTALL_UPKEEP_H
#define HPCPKG_INSTALL_UPKEEP_H

#include "install/install.h"

/* `victims` and all that needs them, each before what it needs. */
nodes upkeep_closure(struct store *store, nodes victims);
/* The installs that nobody asked for, and that none which was asked for needs in order to run. */
nodes upkeep_garbage(struct store *store);
/* Fails, removing nothing, if something outside `victims` needs one of them. */
bool upkeep_uninstall(struct installer *in, nodes victims, struct diag *d);

/* Removes stages, logs and prefixes without a record, and lists them in `removed`. */
bool upkeep_clean(struct installer *in, bool downloads_too, strs *removed, struct diag *d);
/* Makes the index and the modulefiles anew from the records. */
bool upkeep_reindex(struct installer *in, size_t *count, struct diag *d);
/* A line for each thing that is wrong with an install's files or libraries. */
strs upkeep_verify(struct arena *a, struct store *store, const struct node *install);

#endif
