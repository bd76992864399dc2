/* The calls NAME(A, B) in a file of Meson's or Autoconf's, which are alike enough. */
#ifndef HPCPKG_DRAFT_CALLS_H
#define HPCPKG_DRAFT_CALLS_H

#include "util/text.h"

enum dialect { DIALECT_MESON, DIALECT_M4 };

struct call {
    const char *name;
    strs args;      /* trimmed, and without their quotes */
    bool is_always; /* it is in no `if`, and in no other call */
};
typedef VEC(struct call) calls;

/* Those whose names match the pattern. */
calls calls_in(struct arena *a, enum dialect dialect, const char *names, const char *text);
/* "" if it has too few. */
const char *call_arg(const struct call *call, size_t place);
/* The value of Meson's `keyword: value`, or NULL. */
const char *call_keyword(struct arena *a, const struct call *call, const char *keyword);

#endif
