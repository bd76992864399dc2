/* The toolchains that a request can choose from. A compiler that the host lacks is resolved first,
 * as a graph of its own, so that it and what it builds may need different builds of one package. */
#ifndef HPCPKG_REQUEST_COMPILERS_H
#define HPCPKG_REQUEST_COMPILERS_H

#include "request/request.h"

struct compiler_choice {
    toolchains toolchains; /* the host's first */
    struct spec request;   /* in which a `^NAME` that describes a compiler has become its hash */
    nodes roots;           /* compilers that were asked for beside the roots of `request` */
    strs misses;           /* why a compiler that was named cannot be built */
    bool bootstraps;       /* the request is for a compiler that the configuration names */
};

/* `of_recipes` has further terms that name compilers. */
bool compilers_choose(struct arena *a, const struct world *world, const struct spec *request,
                      const struct spec *of_recipes, struct compiler_choice *out, struct diag *d);

#endif
