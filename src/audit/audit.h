/* What a prefix goes through before it counts as installed: passes that mend it, then passes that
 * prove it, then the recipe's checks. */
#ifndef HPCPKG_AUDIT_AUDIT_H
#define HPCPKG_AUDIT_AUDIT_H

#include "build/execute.h"

/* A build's log has this line for each program that it linked with a dependency's library and did
 * not install. It may have run that one, and kept the output. */
#define LOG_HELPER "==> it has made for itself: "

/* After the run's actions. With none, the files were restored or relinked, and the passes that
 * judge a build are left out. */
bool audit_run(struct run *run);
/* Only the pass over its libraries, for an install of the store at `root`. It changes nothing. Each
 * fault is a note in `d`. */
bool audit_install(const struct node *node, const char *root, struct diag *d);
/* Only the pass that makes each script run, however long its first line is, for any folder. */
bool audit_mend_shebangs(struct arena *a, const char *dir, struct diag *d);

#endif
