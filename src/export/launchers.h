/* An interpreter finds a package's modules by a variable, such as PERL5LIB, that a modulefile sets
 * and a view cannot. So in a view, a launcher sets it for each script that may need it. */
#ifndef HPCPKG_EXPORT_LAUNCHERS_H
#define HPCPKG_EXPORT_LAUNCHERS_H

#include "export/links.h"

/* Writes the launchers into `dir`, and makes the plan link them. It also gives the view's python3
 * the folders that are named in this way. `dir` is made only if it is needed. */
bool launchers_add(struct arena *a, links plan, const char *view, const char *dir, struct diag *d);

#endif
