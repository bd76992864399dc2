/* Finds the installs that a command line names, and explains a spec that fits none or too many.
 * For a command that is `of_host_copies`, a spec that fits no install may name a copy of the
 * host's. */
#ifndef HPCPKG_CLI_LOOKUP_H
#define HPCPKG_CLI_LOOKUP_H

#include "cli/session.h"

/* The whole installs that fit a query, here and in upstreams. */
nodes lookup_whole(struct session *s, const struct spec *query);
/* Those of them that have the best claim to the root's short names; see lifecycle_best. */
nodes lookup_in_force(struct session *s, const struct spec *query);
/* Fails unless there is exactly one, saying what there is and how they differ. */
bool lookup_need_one(struct session *s, const struct spec *query, nodes matches);

/* The one install in force that the command line names. */
bool lookup_one(struct session *s, const struct node **out);
/* Likewise for a query, but one that `modules.defaults` pins comes before its successor. */
bool lookup_as_module(struct session *s, const struct spec *query, const struct node **out);

/* The stack's roots, or every install in force that fits a spec. Each has to be installed. */
bool lookup_every(struct session *s, nodes *out);
/* The stack's roots, or the one install that lookup_as_module gives for each spec. */
bool lookup_to_use(struct session *s, nodes *out);

/* These three take broken installs too, and an upstream's only for a spec that fits none here. */

/* All that fit, or with an empty query all of this root's. Each spec has to fit one. */
bool lookup_to_examine(struct session *s, const struct spec *query, nodes *out);
/* For `outdated` and `advisories`: those of --stack that fit; else as lookup_to_examine, and with
 * an empty query also what this root uses of its upstreams. */
bool lookup_to_judge(struct session *s, const struct spec *query, nodes *out);
/* The one install that each spec fits, or with --all every one. With `in_force`, a spec that fits
 * several means those that are in force. */
bool lookup_to_change(struct session *s, bool in_force, nodes *out);

/* The roots in the stack's lock. With --locked, or with no lock for a stack that is new to the
 * store, those that it resolves to. `*profile` is what the store has of it, or NULL. */
bool lookup_stack_roots(struct session *s, const struct profile **profile, nodes *out);

#endif
