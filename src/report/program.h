/* What a program would use of the store if it were started from this environment. Nothing is run.
 */
#ifndef HPCPKG_REPORT_PROGRAM_H
#define HPCPKG_REPORT_PROGRAM_H

#include "store/store.h"

struct program_use {
    const char *path;
    /* First those that hold it or its libraries, of which there are `linked`. The others are what
     * these need, and may be opened as plugins. */
    nodes installs;
    size_t linked;
    strs missing; /* libraries that the loader would not find */
    strs faults;  /* sentences */
};

/* `name` is a path, or is looked for on PATH. */
bool program_examine(struct store *store, const char *name, struct program_use *out,
                     struct diag *d);

#endif
