/* What an owner has replaced by what, also of installs that are long gone. It is the sum of the
 * replacements in the owner's generations. */
#ifndef HPCPKG_PROFILE_LINEAGE_H
#define HPCPKG_PROFILE_LINEAGE_H

#include "profile/profiles.h"

struct lineage {
    strs hashes;       /* of all that it has ever replaced */
    struct map latest; /* for each, the last replacement; none once it has come back */
};

/* `folder` is the one of the generations, and the fresh ones of `p` count too. With `may_write`, a
 * long sum is kept there, so that the next call reads few files. */
struct lineage lineage_read(struct arena *a, const char *folder, const struct profiles *p,
                            const struct profile *profile, bool may_write);

#endif
