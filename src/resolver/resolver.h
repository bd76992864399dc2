/* From a request, recipes, the host and the store to a graph. docs/resolver.md says how. */
#ifndef HPCPKG_RESOLVER_RESOLVER_H
#define HPCPKG_RESOLVER_RESOLVER_H

#include "cache/caches.h"

/* What a stack wants to stay as it is. */
struct kept {
    nodes pool;          /* to be reused before any install, and even when `fresh` */
    struct map likeness; /* by package or virtual: the node that a new one should resemble */
    struct map versions; /* by package: the node whose version and source it should have */
};

/* All that an answer depends on, apart from the request. */
struct world {
    struct repos *repos;
    const struct config *config;
    struct host *host;
    struct store *store;
    const struct sources *sources;
    struct caches *caches;
    struct kept kept;
    bool terse; /* a failure need not be explained */
    bool fresh; /* reuse no install, and prefer nothing for being cached */
    bool tests; /* the roots' test dependencies count */
};

/* A fact, and where it is written: a file and line, "request", "host" or the like. */
struct reason {
    const char *text, *place;
};
typedef VEC(struct reason) reasons;

struct why_part {
    const char *topic; /* needed, reuse, version, variant, provider or compiler */
    const char *summary;
    reasons reasons;
};
typedef VEC(struct why_part) why_parts;

/* If there is no solution the error is DIAG_UNSOLVABLE, and its notes are a short proof. */
bool resolve(struct arena *a, const struct world *world, const struct spec *request,
             struct graph *out, struct diag *d);
/* Resolves, and accounts for the package or virtual `name`, which comes back as `node`. */
bool resolve_why(struct arena *a, const struct world *world, const struct spec *request,
                 const char *name, const struct node **node, why_parts *out, struct diag *d);

/* One line for each reason, with the places in a column. */
strs reasons_lines(struct arena *a, reasons list);

#endif
