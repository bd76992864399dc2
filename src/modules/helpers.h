/* The file of procedures that all modulefiles of one module system share, so that each of them can
 * be plain. It makes up for what some versions of that system lack or get wrong. */
#ifndef HPCPKG_MODULES_HELPERS_H
#define HPCPKG_MODULES_HELPERS_H

#include "util/diag.h"

/* `system` is "tcl" or "lua". */
const char *helpers_path(struct arena *a, const char *root, const char *system);
bool helpers_exist(struct arena *a, const char *root);
/* Call it before a modulefile is written. */
bool helpers_write(struct arena *a, const char *root, struct diag *d);
/* They go with the last module. */
void helpers_remove_if_unused(struct arena *a, const char *root);

#endif
