/* What a recipe says about the host: how to find a copy there, and which devices it serves. */
#ifndef HPCPKG_RECIPE_DETECT_H
#define HPCPKG_RECIPE_DETECT_H

#include "spec/spec.h"

enum language { LANG_C, LANG_CXX, LANG_FORTRAN, LANG_COUNT };
#define LANGUAGE_NAMES "c cxx fortran"

/* A question put to the host: a program's output, a file's text or a file's name is matched. */
struct probe {
    strs argv;
    const char *file, *name, *match;
    struct spec spec; /* what a match means, for a variant */
};

struct detect {
    bool given;
    strs programs, prefixes, files;
    struct probe version, native;
    VEC(struct probe) variants;
    strs compilers[LANG_COUNT];
};

/* A kind of device, how it shows under /sys, and the variant that supports it. */
struct hardware {
    const char *device, *sysfs;
    struct spec spec;
    struct loc loc;
};

#endif
