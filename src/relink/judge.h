/* Decides whether an install's binaries are as good on new dependencies as a new build would be.
 * What cannot be proved counts against it. docs/fixing.md gives the rules. */
#ifndef HPCPKG_RELINK_JUDGE_H
#define HPCPKG_RELINK_JUDGE_H

#include "graph/succession.h"

/* Each returns why the successor has to be built, or NULL. This one reads no file. */
const char *judge_descriptions(struct arena *a, const struct node *install,
                               const struct node *successor);
/* For descriptions that have passed. What the successor needs at run time has to be installed. */
const char *judge_files(struct arena *a, const struct node *install, const struct node *successor);

/* What the install needs at run time and the successor has another of. */
successions judge_changes(struct arena *a, const struct node *install,
                          const struct node *successor);

#endif
