/* Which installs are in force. It all follows from the profiles, and from what installs need. */
#ifndef HPCPKG_STORE_TENURE_H
#define HPCPKG_STORE_TENURE_H

#include "profile/profiles.h"
#include "store/store.h"

/* These go by the profiles of the root that holds the install, unless this one has replaced it. */

/* Among all owners, and so never TENURE_UNSEEN. */
enum tenure tenure_of(struct store *store, const struct node *install);
/* Among the owners that share the root's short names. */
enum tenure tenure_claim(struct store *store, const struct node *install);
/* The install in force that some owner has in its place, at the end of any line of upgrades; for
 * what a rollback put away, the one that came back. NULL if there is none. */
const struct node *tenure_heir(struct store *store, const struct node *install);
/* Likewise, but NULL for as long as the install is in force itself. */
const struct node *tenure_successor(struct store *store, const struct node *install);
/* A successor is as old as what it replaced. `*serial` then puts the two in order. */
double tenure_seniority(struct store *store, const struct node *install, unsigned *serial);
struct replacement tenure_replacement(struct store *store, const struct node *old,
                                      const struct node *successor);

typedef enum tenure tenure_measure(struct store *store, const struct node *install);
/* Among those of each name, the ones with the best tenure; and if this root has one of these, none
 * of an upstream's. */
nodes tenure_best(struct store *store, nodes installs, tenure_measure *measure);

/* Some installs, with all that they need. */
struct reach {
    struct map hashes; /* also of what is gone, and of externals */
    nodes installs;    /* each after its needs */
};
/* With `tools`, also what built them. */
struct reach tenure_reach(struct store *store, strs hashes, bool tools);

/* What some owners reach. */
struct tenures {
    struct reach now, former, undone;
};
struct tenures tenures_of(struct store *store, profile_list owners);
/* TENURE_UNSEEN if they do not reach it. */
enum tenure tenures_get(const struct tenures *tenures, const char *hash);

/* Works out each note's tenure and claim, at the cost of a walk over all that is wanted. */
void tenure_derive(struct store *store, struct profiles *p);
/* The same after a change, but without that walk unless the profiles are unsettled. */
void tenure_settle(struct store *store, struct profiles *p);
/* Says what came and went with the profile's current generation. */
void tenure_describe(struct store *store, const struct profile *profile, struct generation *made);

#endif
