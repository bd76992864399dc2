/* What this machine already has: compilers, tools and libraries, configured or detected. */
#ifndef HPCPKG_HOST_HOST_H
#define HPCPKG_HOST_HOST_H

#include "config/config.h"
#include "graph/node.h"
#include "host/memo.h"

struct host {
    struct arena *arena;
    struct repos *repos;
    const struct config *config;
    const char *os, *arch;
    const char *kept_env; /* the root's folder of host/kept_env.h, or NULL */
    strs path;
    struct memo memo;
    struct map externals, changes;
    nodes compilers;
    strs compiler_notes; /* on programs that were passed over */
    choices facts;
    bool compilers_known;
    bool is_bare; /* it stands for a host that has no copy of what can be built */
};

void host_open(struct arena *a, struct repos *repos, const struct config *config, struct host *out);
void host_close(struct host *host);

/* Whether a build could take the place of a copy. `recipe` may be NULL. */
bool host_can_build(const struct host *host, const struct recipe *recipe);
/* The copies that the configuration declares, then those that the recipe's rules find. */
bool host_externals(struct host *host, const struct recipe *recipe, nodes *out, struct diag *d);
/* Likewise for a package that may have no recipe. */
bool host_externals_named(struct host *host, const char *name, nodes *out, struct diag *d);
/* A copy in `prefix` that hpcpkg did not build, described as the install that `term` asks for.
 * What it depends on is taken to be in the same prefix. */
bool host_foreign_copy(struct host *host, const struct term *term, const char *prefix,
                       const struct node **out, struct diag *d);
/* Most wanted first. */
bool host_compilers(struct host *host, nodes *out, struct diag *d);
/* What that very compiler needs, as it is declared or found now. Empty if it is neither. */
env_changes host_compiler_env(struct host *host, const struct node *compiler);
/* The recipe that describes a compiler or detects a program, even if it is shadowed; or NULL. */
const struct recipe *host_compiler_recipe(struct host *host, const char *name);
const struct recipe *host_program_recipe(struct host *host, const char *program);
/* The compilers that recipes describe, found or not. */
strs host_compiler_names(const struct host *host);

/* What the first compiler able to tell calls this CPU, or NULL. */
const char *host_native_target(struct host *host);
bool host_runs_target(struct host *host, const char *target);

/* Named facts, such as the Cray network, which recipes test as `host.NAME=VALUE`: every one that a
 * repository defines or the configuration sets, by name. */
choices host_facts(struct host *host);

#endif
