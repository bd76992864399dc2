/* Which installs a removal takes. Nothing here writes. */
#ifndef HPCPKG_INSTALL_VICTIMS_H
#define HPCPKG_INSTALL_VICTIMS_H

#include "store/store.h"
#include "store/wants.h"

enum removal_kind {
    REMOVE_NAMED,
    REMOVE_STACK,    /* its installs, but for what anything else wants or needs */
    REMOVE_UNWANTED, /* whatever nothing that is wanted needs */
};

struct removal {
    enum removal_kind kind;
    nodes named;       /* for a stack, roots that it has besides those on file */
    const char *stack; /* its file */
    bool dependents;   /* what needs the named ones may go too */
    bool replaced;     /* what was replaced, or dropped from a stack, is unwanted too */
};

/* Only this root's own, each before those that it needs. */
bool victims_choose(struct store *store, struct wants *wants, const struct removal *removal,
                    nodes *out, struct diag *d);
/* The installs with these hashes, with those that they need and that built them. */
nodes installs_below(struct store *store, strs hashes);

#endif
