/* The history of upgrades: which installs are replaced now, and by what. It is kept twice, so that
 * damage to one copy loses nothing. docs/store.md has the format; install/switch.h changes it. */
#ifndef HPCPKG_STORE_UPGRADES_H
#define HPCPKG_STORE_UPGRADES_H

#include "store/store.h"

struct replacement {
    const char *name;
    const char *replaced, *successor; /* hashes */
    const char *replaced_version, *successor_version;
    double since; /* when the first of the line of those that it replaces was installed */
    bool marked;  /* the successor counts as asked for only because the replaced one was */
};
typedef VEC(struct replacement) replacements;
/* Either of the two, as node_id has it. */
const char *replacement_id(struct arena *a, const struct replacement *r, bool successor);

struct upgrade {
    double at;
    replacements replacements;
    strs made; /* hashes of the installs that were not there before it */
};

/* An install that an upgrade made, and that takes no name from another, since that upgrade has not
 * finished or was rolled back. */
struct held {
    const char *hash;
    bool rolled_back;
    const char *instead; /* the hash of the install that the rollback put back, or NULL */
};

struct upgrades {
    struct store *store;
    VEC(struct upgrade) done; /* and not rolled back, the oldest first */
    VEC(struct held) held;
    bool is_stored;
    const char *flaw;   /* what is wrong with one copy while the other is sound, or NULL */
    struct map leaving; /* the hashes of installs that are to count as gone already */

    /* By hash; upgrades_link makes them from the lists. */
    struct map next, holds, successors;
};

/* From the best claim to a short name to the worst. */
enum tenure { TENURE_CURRENT, TENURE_REPLACED, TENURE_ROLLED_BACK, TENURE_PENDING };

/* A store that was never upgraded has an empty history. It fails, and `out` is empty, if no copy
 * can be believed. */
bool upgrades_read(struct store *store, struct upgrades *out, struct diag *d);
/* Likewise for one of the store's upstreams. */
bool upgrades_read_in(struct store *store, const char *root, struct upgrades *out, struct diag *d);
/* Call it after a change to the lists. */
void upgrades_link(struct upgrades *history);
/* Ends the hold on these, and gives the hashes of those that had one. */
strs upgrades_release(struct upgrades *history, nodes installs);

/* The install that is in force in place of this one, at the end of any line of upgrades; for what
 * a rollback put away, the one that came back. NULL if it is not replaced, or all that replaced it
 * is gone. */
const struct node *upgrades_successor(const struct upgrades *history, const char *hash);
enum tenure upgrades_tenure(const struct upgrades *history, const char *hash);
/* A successor is as old as what it replaced. */
double upgrades_seniority(const struct upgrades *history, const struct node *install);

/* The paths of the copies, and what each should hold. */
strs upgrades_paths(struct arena *a, const char *root);
const char *upgrades_text(const struct upgrades *history);

#endif
