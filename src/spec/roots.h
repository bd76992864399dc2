/* A spec with several roots, as several specs. */
#ifndef HPCPKG_SPEC_ROOTS_H
#define HPCPKG_SPEC_ROOTS_H

#include "spec/spec.h"

typedef VEC(struct spec) spec_list;

/* Each root, with the `^` terms that follow it. */
spec_list spec_roots(struct arena *a, const struct spec *spec);

#endif
