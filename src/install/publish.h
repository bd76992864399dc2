/* Keeps the index and the modulefiles in step with the store's records. */
#ifndef HPCPKG_INSTALL_PUBLISH_H
#define HPCPKG_INSTALL_PUBLISH_H

#include "install/install.h"
#include "store/upgrades.h"

/* Those of a graph's installs that lack a module, or are now asked for by name. */
nodes publish_lacking(struct installer *in, const struct graph *graph, nodes installed);
/* For an install whose record has been written. Doing it twice does no harm. Among many builds that
 * end in quick succession, it may be put off until publish_rest. */
bool publish_install(struct installer *in, const struct node *node, bool requested, struct diag *d);
bool publish_rest(struct installer *in, struct diag *d);
/* Tidies what a killed switch of names has left, if anything. */
bool publish_settle(struct installer *in, struct diag *d);
/* Replaces the list of an install's checks that are yet to be run. It takes the store's lock. */
bool publish_owed(struct installer *in, const struct node *install, strs owed, struct diag *d);

/* Gives a module to each of the host's copies in `list` that can have one, and keeps it until the
 * request is taken back, without `asked`. It takes the store's lock. */
bool publish_host_copies(struct installer *in, nodes list, bool asked, struct diag *d);

/* Takes the modules away before the files, so that nobody loads half an install. */
bool publish_removal(struct installer *in, nodes victims, struct diag *d);
/* Writes every modulefile again, from the recipes as they are now, and removes those whose install
 * is gone. */
bool publish_all(struct installer *in, size_t *count, struct diag *d);

struct history_edit {
    /* Changes the lists of the history, as it is under the modules' lock. */
    bool (*apply)(void *context, struct upgrades *history, struct diag *d);
    void *context;
    bool moves_names;
};
/* The history and every short name that follows from it change in one step. It takes the store's
 * lock. */
bool publish_history(struct installer *in, struct history_edit edit, struct diag *d);

#endif
