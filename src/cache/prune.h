/* Takes out of a binary cache what is no longer wanted. */
#ifndef HPCPKG_CACHE_PRUNE_H
#define HPCPKG_CACHE_PRUNE_H

#include "cache/storage.h"

struct prune_request {
    struct storage *storage;
    const char *secret_path;
    strs kept; /* hashes; each stays with all that it needs at run time */
    bool dry_run;
};

struct pruned {
    strs hashes, ids; /* of the installs that the index no longer lists */
    strs files;       /* the archives that go. Another key's index may keep one */
    double bytes;
    size_t kept; /* installs */
};

/* Only the key's own index changes. It is written before an archive goes, so whatever an index
 * lists is there at every moment. */
bool prune_cache(struct arena *a, const struct prune_request *request, struct pruned *out,
                 struct diag *d);

#endif
