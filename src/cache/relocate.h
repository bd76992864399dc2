/* Rewrites the paths in an install that was built in another store, or on other dependencies. */
#ifndef HPCPKG_CACHE_RELOCATE_H
#define HPCPKG_CACHE_RELOCATE_H

#include "util/map.h"
#include "util/tree.h"

struct relocation {
    strs from;                   /* the old folders of prefixes, in each of their spellings */
    struct map places;           /* from the hash in an old prefix to the whole of the new one */
    const char *to;              /* the folder of every other prefix; NULL if those stay */
    strs moved;                  /* the old names of the prefixes whose paths change */
    const char *own;             /* the old name of the install's own prefix */
    const tree_entries *entries; /* those to look at; NULL for all in the prefix */
};

/* Tells, from a file's bytes, that relocate() would have nothing to do with it. */
const void *relocation_sieve(struct arena *a, struct relocation how);
bool relocation_passes_over(const void *sieve, const char *bytes, size_t size);

/* It fails, naming the files, if a path that is compiled in would have to grow, or is in pieces.
 * *sealed gets the files that keep an old path because a change would break their checksum. */
bool relocate(const char *prefix, struct relocation how, strs *checksummed, struct diag *d);

#endif
