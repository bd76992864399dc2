/* Each install's place in its lifecycle: in force, replaced, rolled back or pending. It all follows
 * from the profiles, and from what installs need. */
#ifndef HPCPKG_STORE_LIFECYCLE_H
#define HPCPKG_STORE_LIFECYCLE_H

#include "profile/profiles.h"
#include "store/store.h"

/* The functions down to lifecycle_best go by the profiles of the root that holds the install,
 * unless this root has replaced it. */

/* Among all owners, and so never LIFECYCLE_UNSEEN. */
enum lifecycle lifecycle_of(struct store *store, const struct node *install);
/* Among the owners that share the root's short names. */
enum lifecycle lifecycle_for_short_names(struct store *store, const struct node *install);
/* The install in force that some owner has in its place, at the end of any line of upgrades; for
 * what a rollback put away, the one that came back. NULL if there is none. */
const struct node *lifecycle_any_successor(struct store *store, const struct node *install);
/* Likewise, but NULL for as long as the install is in force itself. */
const struct node *lifecycle_successor(struct store *store, const struct node *install);
/* A successor is as old as what it replaced. `*serial` then puts the two in order. */
double lifecycle_since(struct store *store, const struct node *install, unsigned *serial);
struct replacement replacement_of(struct store *store, const struct node *old,
                                  const struct node *successor);

typedef enum lifecycle lifecycle_measure(struct store *store, const struct node *install);
/* Among the installs of each name, those that `measure` puts first; and if this root has one of
 * these, none of an upstream's. */
nodes lifecycle_best(struct store *store, nodes installs, lifecycle_measure *measure);

/* Some installs, with all that they need. */
struct reach {
    struct map hashes; /* also of what is gone, and of externals */
    nodes installs;    /* each after its needs */
};
/* With `tools`, also what built them. */
struct reach reach_of(struct store *store, strs hashes, bool tools);

/* Those of a set that are installed, whole or not. */
strs present_hashes(struct store *store, strs hashes);

/* What some owners reach. */
struct lifecycles {
    struct reach now, former, undone;
};
struct lifecycles lifecycles_of(struct store *store, profile_list owners);
/* LIFECYCLE_UNSEEN if the owners do not reach the install. */
enum lifecycle lifecycles_get(const struct lifecycles *lifecycles, const char *hash);

/* Works out the lifecycles in each note, at the cost of a walk over all that is wanted. */
void lifecycle_derive(struct store *store, struct profiles *p);
/* The same after a change, but without that walk unless the profiles are unsettled. */
void lifecycle_update(struct store *store, struct profiles *p);
/* Says what came and went with the profile's current generation. */
void describe_generation(struct store *store, const struct profile *profile,
                         struct generation *made);

#endif
