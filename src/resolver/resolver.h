/* From a request and facts to descriptions. Apart from recipes, it reads no file, and it runs no
 * program. docs/contributing/resolver.md says how it works. */
#ifndef HPCPKG_RESOLVER_RESOLVER_H
#define HPCPKG_RESOLVER_RESOLVER_H

#include "config/config.h"
#include "graph/node.h"

/* What a stack or an upgrade wants to stay as it is. */
struct keep {
    nodes pool;          /* to be reused before any install, and even when `fresh` */
    struct map models;   /* by package or virtual: the node that a new one should resemble */
    struct map versions; /* by package: the node whose version and source it should have */
    strs anew;           /* packages that have to be built, at the best version that is allowed */
    bool sourceless;     /* their sources need not be at hand, as for a working tree or a relink */
    struct map successors; /* by package: the node of the pool that it has to be */
};

static inline bool keep_spares_source(const struct keep *keep, const char *name)
{
    return keep->sourceless && strs_has(keep->anew, name);
}

/* The facts that are too many to gather beforehand. Each gets the problem's `context` first. */
struct lookups {
    /* Installs and then cached binaries, by name or by the start of their hash. */
    nodes (*stored)(void *, const char *name_or_null, const char *hash_start);
    /* The lowest is reused first: an install in force comes before one that is replaced. */
    int (*reuse_rank)(void *, const struct node *);
    /* How many advisories of today's recipe affect the node. */
    int (*advisories)(void *, const struct node *, const struct recipe *);
    bool (*externals)(void *, const struct recipe *, nodes *out, struct diag *);
    bool (*is_local)(void *, const struct source *);
    /* For `native`, what this CPU is, or NULL if nothing can tell; else the name that is recorded.
     */
    const char *(*target_name)(void *, const char *target);
    /* This CPU is known to run it, or known not to. Of some named CPUs, neither is. */
    bool (*runs_target)(void *, const char *target);
    bool (*lacks_target)(void *, const char *target);
    bool (*knows_target)(void *, struct toolchain, const char *target);
    const struct recipe *(*compiler_recipe)(void *, const char *name);
    /* Hears of each term that no toolchain fits. */
    void (*lacks_compiler)(void *, const struct term *);
};

/* All that an answer depends on, apart from the request. */
struct problem {
    struct repos *repos;
    const struct config *config;
    const char *os, *arch;
    choices facts;
    toolchains toolchains; /* most wanted first */
    strs compiler_names;   /* that recipes describe, found or not */
    const struct lookups *lookups;
    void *context;
    struct keep keep;
    bool offline;
    bool terse;      /* a failure need not be explained */
    bool fresh;      /* reuse no install, and prefer nothing for being cached */
    bool only_pool;  /* not even a hash names an install */
    bool tests;      /* the roots' test dependencies count */
    bool bootstraps; /* it builds a compiler that the configuration asks for, so cannot use it */
};

/* A node that is to be built is a draft: it still lacks its hash, and the commit of a branch that
 * it follows. */
struct solution {
    nodes roots;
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
bool solve_request(struct arena *a, const struct problem *problem, const struct spec *request,
                   struct solution *out, struct diag *d);
/* Also accounts for the package or virtual `name`, which comes back as `node`. */
bool solve_and_explain(struct arena *a, const struct problem *problem, const struct spec *request,
                       const char *name, struct solution *solution, const struct node **node,
                       why_parts *out, struct diag *d);

/* One line for each reason, with the places in a column. */
strs reasons_lines(struct arena *a, reasons list);

#endif
