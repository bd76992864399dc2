/* A matrix gives a spec for each way of taking one piece from each of its rows. */
#ifndef HPCPKG_SPEC_MATRIX_H
#define HPCPKG_SPEC_MATRIX_H

#include "spec/spec.h"

/* What a piece says with no `^` is about the package, even if an earlier piece had one. */
bool matrix_join(struct arena *a, spec_list pieces, struct spec *out, struct diag *d);
/* Whether the spec says all that the exclusion does. */
bool matrix_excludes(struct arena *a, const struct spec *spec, const struct spec *exclusion);

#endif
