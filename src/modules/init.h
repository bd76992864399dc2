/* The files by which one root serves nodes with different CPUs: init.sh and init.csh, which a site
 * sources at login, and the script that tells them what this CPU runs. */
#ifndef HPCPKG_MODULES_INIT_H
#define HPCPKG_MODULES_INIT_H

#include "util/atomic_files.h"

/* These come after all modulefiles, so that a root which has them has no modulefile of an older
 * release. The roots of `upstreams`, the nearest first, are put in view behind this one. */
new_files init_scripts(struct arena *a, const char *root, strs upstreams);

enum init_state { INIT_ABSENT, INIT_PARTIAL, INIT_WHOLE };
enum init_state init_look(struct arena *a, const char *root);

#endif
