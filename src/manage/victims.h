/* Which installs a removal takes. Nothing here writes. */
#ifndef HPCPKG_MANAGE_VICTIMS_H
#define HPCPKG_MANAGE_VICTIMS_H

#include "profile/profiles.h"
#include "store/store.h"

enum removal_kind {
    REMOVE_NAMED,
    REMOVE_STACK,    /* its installs, but for what anything else wants or needs */
    REMOVE_UNWANTED, /* whatever nothing that is wanted needs */
};

struct removal {
    enum removal_kind kind;
    nodes named; /* for a stack, roots that it has besides those on file */
    struct owner stack;
    bool dependents; /* what needs the named ones may go too */
    bool replaced;   /* what was replaced, or dropped from a stack, is unwanted too */
};

/* Only this root's own, each before those that it needs. */
bool victims_choose(struct store *store, const struct profiles *p, const struct removal *removal,
                    nodes *out, struct diag *d);

#endif
