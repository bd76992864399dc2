/* Tells Spack and EasyBuild of installs, so that they build on those and make no second copy. */
#ifndef HPCPKG_EXPORT_HANDOFF_H
#define HPCPKG_EXPORT_HANDOFF_H

#include "modules/layout.h"
#include "modules/publish.h"

struct handed_out {
    const struct node *node;
    const struct recipe *recipe; /* never NULL: one that is lost is empty */
    const char *path;            /* its lasting path, or an external's prefix */
};
typedef VEC(struct handed_out) handoff;

/* The installs and all that they need at run time, but for their compilers, each after its needs.
 * `stack` is the name of the one whose upgrades they are to follow, or NULL. In a root of an
 * earlier release it first makes the paths. */
bool handoff_gather(struct publisher *pub, nodes installs, const char *stack, handoff *out,
                    struct diag *d);

/* A packages.yaml. */
const char *handoff_to_spack(struct arena *a, handoff all);
/* A file for --external-modules-metadata, about the modules of `layout`. */
const char *handoff_to_easybuild(struct layout *layout, handoff all, struct diag *d);

#endif
