/* The root's copies of stacks' recipe repositories, for the day that a checkout is gone. Each is a
 * folder that is named by its digest. A link for each stack and repository leads to the last one.
 * `folder` is the one of the generations. Those who write have to keep out of each other's way. */
#ifndef HPCPKG_PROFILE_REPO_COPY_H
#define HPCPKG_PROFILE_REPO_COPY_H

#include "util/diag.h"

const char *repo_copy_link(struct arena *a, const char *folder, unsigned profile, const char *dir);
/* The copy that a link leads to, or NULL. It may be damaged. */
const char *repo_copy_at(struct arena *a, const char *link);
/* Whether `dir` holds what the copy was made with. Given the copy itself, whether that is sound. */
bool repo_copy_matches(struct arena *a, const char *copy, const char *dir);
/* Makes the link lead to a sound copy of `dir`, and removes the copies to which none leads. */
bool repo_copy_make(struct arena *a, const char *link, const char *dir, struct diag *d);
/* Removes all other links, and their copies. */
void repo_copies_keep_only(struct arena *a, const char *folder, strs links);

#endif
