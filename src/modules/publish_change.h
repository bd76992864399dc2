/* Changes who wants what, and with that the short names of the modules and the lasting paths. */
#ifndef HPCPKG_MODULES_PUBLISH_CHANGE_H
#define HPCPKG_MODULES_PUBLISH_CHANGE_H

#include "modules/publish.h"
#include "profile/profiles.h"

/* Changes the profiles as they are under the lock of the modules, which nobody else can meanwhile.
 * `store` is read afresh, and its arena lasts as long as `p`. */
struct profiles_edit {
    bool (*apply)(void *context, struct store *store, struct profiles *p, struct diag *d);
    void *context;
};

/* The profiles, and every short name and lasting path that follows from them, change in one step.
 * It takes the store's lock. */
bool publish_change(struct publisher *pub, struct profiles_edit edit, struct diag *d);
/* Takes the modules away before the files, so that nobody loads half an install. The profiles are
 * written last, so that a full disk is no obstacle. */
bool publish_removal(struct publisher *pub, nodes victims, struct profiles_edit edit,
                     struct diag *d);
/* Works out again what is in force, writes every modulefile from the recipes as they are now, and
 * removes those whose install is gone. */
bool publish_all(struct publisher *pub, struct profiles_edit edit, size_t *count, struct diag *d);
/* Makes the lasting paths that are missing, as in a root of an earlier release. It takes the
 * store's lock. */
bool publish_lasting(struct publisher *pub, struct diag *d);

#endif
