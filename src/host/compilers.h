/* What one compiler says when it is asked, in the environment that builds give it. It may be the
 * host's, one in the store, or one that a record names. */
#ifndef HPCPKG_HOST_COMPILERS_H
#define HPCPKG_HOST_COMPILERS_H

#include "host/host.h"

/* The flags that select a target, by the compiler's recipe, else GCC's. `compiler` may be NULL. */
strs host_target_flags(struct host *host, const struct node *compiler, enum language language,
                       const char *target);
/* What it calls this CPU, or NULL. */
const char *host_compiler_native(struct host *host, const struct node *compiler);
/* The folders of the libraries that it links into what it builds, but for the system's own. */
strs host_runtime_dirs(struct host *host, const struct node *compiler);

/* For the resolver. Fails if it does not know the target, and warns of a stale declaration. */
bool host_check_compiler(struct host *host, const struct node *compiler, const char *target,
                         struct diag *d);
/* Asks the host's compilers of these nodes their versions afresh, and fails if one is not what the
 * node says. One that does not answer passes. */
bool host_confirm_compilers(struct host *host, nodes to_build, struct diag *d);
/* Whether it gives a version that is not the node's. */
bool host_compiler_says_otherwise(struct host *host, const struct node *compiler);
/* As host_confirm_compilers, for each program of a compiler that has just been built. Any other
 * package passes. */
bool host_prove_compiler(struct host *host, const struct node *built, struct diag *d);

#endif
