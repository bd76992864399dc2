/* Proves that the code of an install was compiled as its record says: by that compiler, with
 * those flags and for that target. */
#ifndef HPCPKG_AUDIT_PROVENANCE_H
#define HPCPKG_AUDIT_PROVENANCE_H

#include "build/calls.h"
#include "build/plan.h"

/* `calls` are those that may make it untrue. One counts only if its code is in the prefix. */
bool provenance_prove(struct arena *a, const struct plan *plan, compiler_calls calls,
                      struct diag *d);

#endif
