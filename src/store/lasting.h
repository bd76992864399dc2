/* Lasting paths, which are what is handed out to programs that are built elsewhere. Each is a link
 * that is named as a prefix is. It leads to that install while it is in force, and after that to
 * its successor. All of it follows from the generations; docs/guides/building-on-top.md has the
 * rules. */
#ifndef HPCPKG_STORE_LASTING_H
#define HPCPKG_STORE_LASTING_H

#include "graph/node.h"
#include "profile/profiles.h"
#include "store/store.h"
#include "util/atomic_files.h"

/* The lasting path to hand out for an install: that of the stack, or with NULL of the default
 * stack, if it leads there; else the root's own, which may lead to a successor. NULL if there is
 * none. */
const char *lasting_path(struct store *store, const char *stack, const struct node *install);

/* Notes in each replacement what the successor lacks, and warns of that. */
void lasting_compare(struct store *store, struct generation *made, struct diag *d);
/* Warns of each of these installs that has kept its path from its successor. */
void lasting_warn_of_removal(struct store *store, nodes victims, struct diag *d);
/* Whether the path of any of these leads nowhere, as when an upstream has removed its copy. */
bool lasting_any_is_dead(struct store *store, nodes installs);

struct lasting_update {
    bool all;      /* look at every path, and not only at those that the change can concern */
    nodes leaving; /* these count as gone already */
    struct new_contents
        *moves; /* unless NULL, it gets the paths that move, and the caller moves them */
};

/* Makes the paths agree with store_profiles. Hold the lock of the modules. */
bool lasting_update(struct store *store, struct lasting_update how, struct diag *d);

#endif
