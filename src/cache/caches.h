/* What the configured binary caches offer this machine. */
#ifndef HPCPKG_CACHE_CACHES_H
#define HPCPKG_CACHE_CACHES_H

#include "config/config.h"
#include "fetch/sources.h"
#include "host/host.h"
#include "store/store.h"
#include "util/json.h"

struct storage;
typedef VEC(json_t *) cache_indexes;

/* An entry of an index that a trusted key has signed: an install, or with no archive an external
 * that one was linked with. */
struct binary {
    const char *name, *hash;
    const char *cache; /* its address, fit to be shown */
    struct storage *storage;
    const json_t *entry;
    struct source archive;
    strs opt;           /* the folder of prefixes in which it was built, in each of its spellings */
    strs borrowed_opts; /* likewise for the upstreams that held its dependencies */
    bool remote;
    struct binary *next; /* the same hash in a later cache */
    const char *unfit;   /* why this machine cannot use it, or NULL */
    bool is_vetted;      /* its description has been checked against its hash */
};
typedef VEC(struct binary *) binaries;

/* A zeroed struct offers nothing. */
struct caches {
    struct store *store;
    struct host *host;
    struct diag *diag; /* gets a warning for each bad entry, when that is first looked at */
    cache_indexes indexes;
    binaries all; /* by hash, once one has been sought by the start of its hash */
    bool is_sorted;
    struct map by_hash;              /* to the binary in the first cache that has it */
    struct map by_name;              /* to the binaries of that name */
    struct map nodes, nodes_by_name; /* as they are read */
    strs refusals; /* a line for each binary that this host's externals rule out */
    strs problems; /* a line for each cache that could not be used */
};

/* A cache that cannot be read or trusted is passed over with a warning; a bad key is an error. */
bool caches_open(struct host *host, const struct sources *sources, struct store *store,
                 struct caches *out, struct diag *d);
void caches_close(struct caches *caches);

/* Makes the caches offer that hash no more. It precedes any query. */
void caches_pass_over(struct caches *caches, const char *hash, const char *why);
/* For a node that is CACHED. NULL unless this machine can use it. */
const struct binary *caches_binary(const struct caches *caches, const char *hash);
/* Puts a verified copy of its archive in the download cache. */
bool caches_fetch(const struct sources *sources, const struct binary *binary, const char **path,
                  struct diag *d);
/* The nodes that can be restored with all that they need, by name or by the start of their hash. */
nodes caches_find(struct caches *caches, const char *name_or_null, const char *hash_start);
/* Makes a node that would be built INSTALLED or CACHED, if its hash is to be had. */
void caches_spare_build(struct caches *caches, struct store *store, struct node *node);
/* Notes why a package was not found in them. */
void caches_explain_miss(const struct caches *caches, const char *name, struct diag *d);
/* Notes the first few of the binaries so far looked at that this host's externals rule out. */
void caches_note_refusals(const struct caches *caches, struct diag *d);

#endif
