/* Finds libraries as the dynamic loader would, with an empty environment. */
#ifndef HPCPKG_BUILD_LOADER_H
#define HPCPKG_BUILD_LOADER_H

#include "build/elf.h"
#include "util/map.h"

/* Start one with `struct loader l = {.arena = a}`. */
struct loader {
    struct arena *arena;
    strs system_dirs;
    struct map machines; /* of the files looked at so far */
};

/* The folders that `file`'s RUNPATH or RPATH names, with $ORIGIN filled in. */
strs loader_own_dirs(struct arena *a, const char *file, const struct elf_info *info);
/* The path of the library that a file of `machine` with those folders would get, or NULL. */
const char *loader_find(struct loader *l, strs own_dirs, unsigned machine, const char *library);

#endif
