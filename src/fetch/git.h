/* Git sources. A commit is kept as a pack of it, its history and their tags: one file that any
 * mirror can serve and that git's hashes verify. docs/contributing/formats.md describes it. */
#ifndef HPCPKG_FETCH_GIT_H
#define HPCPKG_FETCH_GIT_H

#include "fetch/git_run.h"

/* Asks the remote which commit source->ref is at. */
bool git_resolve_ref(const struct sources *s, const struct source *source, const char **commit,
                     struct diag *d);
bool git_fetch_pack(const struct sources *s, const struct source *source, const char *pack,
                    struct diag *d);
/* Whether the pack holds the whole of the commit. */
bool git_verify_pack(struct arena *a, const char *pack, const char *commit, struct diag *d);
/* Makes g->dir a repository of all that the pack holds, with nothing checked out. */
bool git_load_pack(struct git *g, const char *pack, const char *commit);

#endif
