/* The submodules of a git commit, as sources of their own. The commit pins each of them. */
#ifndef HPCPKG_FETCH_SUBMODULES_H
#define HPCPKG_FETCH_SUBMODULES_H

#include "fetch/git_run.h"

/* `paths` are where the commit, which is in the repository of `g`, has submodules. Each source's
 * `into` is its path. Those that git itself would leave out are left out. */
bool submodules_read(struct git *g, const struct source *parent, strs paths, source_list *out);

#endif
