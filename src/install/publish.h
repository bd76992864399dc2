/* Keeps the index and the modulefiles in step with the store's records and its profiles. */
#ifndef HPCPKG_INSTALL_PUBLISH_H
#define HPCPKG_INSTALL_PUBLISH_H

#include "install/install.h"

/* Those of these installs that lack a module. */
nodes publish_lacking(struct installer *in, nodes installed);
/* For an install whose record has been written. Doing it twice does no harm. Among many builds that
 * end in quick succession, it may be put off until publish_rest. */
bool publish_install(struct installer *in, const struct node *node, struct diag *d);
bool publish_rest(struct installer *in, struct diag *d);
/* Tidies what a killed switch of names has left, if anything. */
bool publish_settle(struct installer *in, struct diag *d);
/* Replaces the list of an install's checks that are yet to be run. It takes the store's lock. */
bool publish_owed(struct installer *in, const struct node *install, strs owed, struct diag *d);

/* Gives a module to each of the host's copies in `list` that can have one, and keeps it until the
 * request is taken back, without `asked`. It takes the store's lock. */
bool publish_host_copies(struct installer *in, nodes list, bool asked, struct diag *d);

/* Changes the profiles as they are under the lock of the modules, which nobody else can meanwhile.
 * `store` is read afresh, and its arena lasts as long as `p`. */
struct profiles_edit {
    bool (*apply)(void *context, struct store *store, struct profiles *p, struct diag *d);
    void *context;
};

/* The profiles, and every short name that follows from them, change in one step. It takes the
 * store's lock. */
bool publish_change(struct installer *in, struct profiles_edit edit, struct diag *d);
/* Takes the modules away before the files, so that nobody loads half an install. The profiles are
 * written last, so that a full disk is no obstacle. */
bool publish_removal(struct installer *in, nodes victims, struct profiles_edit edit,
                     struct diag *d);
/* Works out again what is in force, writes every modulefile from the recipes as they are now, and
 * removes those whose install is gone. */
bool publish_all(struct installer *in, struct profiles_edit edit, size_t *count, struct diag *d);

#endif
