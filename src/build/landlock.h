/* Linux's Landlock, by its system calls: the headers of the oldest systems that we serve lack it.
 */
#ifndef HPCPKG_BUILD_LANDLOCK_H
#define HPCPKG_BUILD_LANDLOCK_H

#include "util/diag.h"

enum { LANDLOCK_WITH_TCP = 4 };

/* 0 if it is absent, or so old that it forbids moving a file from one folder to another. */
int landlock_version(void);
/* Allows writes only below `writable` and to devices. Without `tcp`, it forbids connections. */
bool landlock_restrict(int version, strs writable, bool tcp, struct diag *d);

#endif
