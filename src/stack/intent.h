/* A lock that has yet to catch up with an `upgrade` does not undo it. For every command, the
 * stack's builds are those of its lock, with the successor in the place of each that was replaced.
 */
#ifndef HPCPKG_STACK_INTENT_H
#define HPCPKG_STACK_INTENT_H

#include "profile/profiles.h"
#include "store/store.h"

/* What a stack would have, if its lock were deployed now. */
struct intent {
    strs roots;
    replacements ahead;
    replacements revived; /* of those, the ones that its lock brings back below another root */
};

/* What `upgrade` has given the stack, and is still installed. `stack` may be NULL. */
replacements stack_ahead(struct store *store, const struct profile *stack);
/* `locked` has the roots of all the stack's specs. */
struct intent intent_of(struct store *store, const struct profile *stack, nodes locked);
/* Fails if one of them would come back only because its successor in force is broken. */
bool stack_need_successors(struct store *store, const struct profile *stack, nodes locked,
                           struct diag *d);
void warn_of_stale_lockfile(struct intent intent, struct diag *d);

#endif
