/* Git sources, through the `git` program. A commit is kept as a pack of its own objects, without
 * history: one file that any mirror can serve and that git's hashes verify. */
#ifndef HPCPKG_FETCH_GIT_H
#define HPCPKG_FETCH_GIT_H

#include "fetch/sources.h"

/* Asks the remote which commit source->ref is at. */
bool git_resolve_ref(const struct sources *s, const struct source *source, const char **commit,
                     struct diag *d);
bool git_fetch_pack(const struct sources *s, const struct source *source, const char *pack,
                    struct diag *d);
/* Whether the pack holds the whole of the commit. */
bool git_verify_pack(struct arena *a, const char *pack, const char *commit, struct diag *d);
bool git_check_out(struct arena *a, const char *pack, const char *commit, const char *dir,
                   struct diag *d);

#endif
