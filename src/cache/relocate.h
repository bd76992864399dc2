/* Rewrites the paths in an install that was built in another store, or on other dependencies. */
#ifndef HPCPKG_CACHE_RELOCATE_H
#define HPCPKG_CACHE_RELOCATE_H

#include "util/diag.h"
#include "util/map.h"

struct relocation {
    strs from;         /* the old folders of prefixes, in each of their spellings */
    struct map places; /* from the hash in an old prefix to the whole of the new one */
    const char *to;    /* the folder of every other prefix; NULL if those stay */
    strs moved;        /* the old names of the prefixes whose paths change */
    const char *own;   /* the old name of the install's own prefix */
};

/* It fails, naming the files, if a path that is compiled in would have to grow, or is in pieces.
 * *sealed gets the files that keep an old path because a change would break their checksum. */
bool relocate(const char *prefix, struct relocation how, strs *checksummed, struct diag *d);

#endif
