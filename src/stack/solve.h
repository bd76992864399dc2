/* Resolves the specs of a stack: they share dependencies where they can, and differ where they
 * must. */
#ifndef HPCPKG_STACK_SOLVE_H
#define HPCPKG_STACK_SOLVE_H

#include "stack/file.h"
#include "stack/review.h"

/* What still holds of `old`, which has been reviewed and may be empty, stays as it is. */
bool stack_solve(const struct review *r, spec_list specs, const struct locked_stack *old,
                 struct locked_stack *out, struct diag *d);
/* As stack_solve, but the answer has to be `old` itself. If it cannot be, the error says why. */
bool stack_solve_locked(const struct review *r, const struct stack_file *file,
                        const struct locked_stack *old, struct locked_stack *out, struct diag *d);

#endif
