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
    struct loc loc;
};

/* In a target's flags, what stands for the CPU's name. */
#define CPU_NAME "${cpu}"

struct target_rule {
    strs targets; /* names or ranges; none stands for any */
    strs flags[LANG_COUNT];
};

struct detect {
    bool given;
    strs programs, prefixes, files;
    /* Globs of what is the package's too, in a folder that it shares with others. */
    strs companions, libraries;
    strs run_time_files; /* globs of what a copy opens as it runs, beside the libraries it links */
    struct probe version;
    struct probe real_program; /* its path, where what was found may be only a launcher */
    VEC(struct probe) unless;  /* a copy that one of these matches is some other package's */
    VEC(struct probe) variants;

    /* The rest is for compilers. */
    strs compilers[LANG_COUNT];
    strs runtime[LANG_COUNT]; /* file names of libraries */
    strs variables;           /* globs of those of the user's that it needs */
    struct probe native;
    VEC(struct target_rule) targets; /* the first that fits counts */
    strs target_test;                /* arguments that fail after a flag that it does not know */
};

/* A kind of device, how it shows under /sys, and the variant that supports it. */
struct hardware {
    const char *device, *sysfs;
    struct spec spec;
    struct loc loc;
};

#endif
