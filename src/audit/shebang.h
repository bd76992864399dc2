/* Kernels read only the start of a script's first line: 127 bytes before Linux 5.1. */
#ifndef HPCPKG_AUDIT_SHEBANG_H
#define HPCPKG_AUDIT_SHEBANG_H

#include "util/diag.h"

/* Makes each script below `prefix` run, however long its interpreter's path is. */
bool shebangs_mend(struct arena *a, const char *prefix, struct diag *d);

#endif
