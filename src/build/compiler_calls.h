/* Calls of compilers, as gcc, clang and their kin describe them. */
#ifndef HPCPKG_BUILD_COMPILER_CALLS_H
#define HPCPKG_BUILD_COMPILER_CALLS_H

#include "util/text.h"

struct compiler_call {
    const char *driver;    /* the program itself, behind whatever wraps it; NULL if not known */
    strs options;          /* as the driver spells them, with its defaults */
    const char *source;    /* the file's name, without its folder */
    const char *machine;   /* clang's name for what the code is for */
    const char *assembler; /* the one that gcc runs, unless it cannot be given another */
    const char *ident;     /* what the shim put in the object; see shim/shim.h */
};
typedef VEC(struct compiler_call) compiler_calls;

/* What `program` would do with `flags` and an empty file. Nothing is compiled. */
struct compiler_call call_ask(struct arena *a, const char *program, strs flags, strs env);
/* The compilations to object code for a CPU, in what clang logs for CC_PRINT_OPTIONS. */
compiler_calls calls_from_clang(struct arena *a, const char *log);
/* From lines of an ident, a driver and its options, with tabs between them. */
compiler_calls calls_from_idents(struct arena *a, const char *log);

#endif
