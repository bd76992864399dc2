/* The part of the audit that tells whether the loader could bind a file of an install: whether the
 * libraries of its libraries, the symbol versions and the symbols are all there. */
#ifndef HPCPKG_AUDIT_BINDING_H
#define HPCPKG_AUDIT_BINDING_H

#include "elf/loader.h"
#include "graph/node.h"

/* Start one with its first three members. The rest is worked out only if a file falls short. */
struct binding {
    struct loader *loader;
    const struct node *node;
    strs own_files; /* its programs and libraries */

    bool excuses_known;
    bool trusts_libraries;   /* it was built before symbols were audited */
    strs loaded_at_run_time; /* by its own recipe or a dependency's */
    strs plugins;            /* real paths of files and folders */

    bool providers_known;
    struct process providers; /* all that might be loaded together with one of its libraries */
    struct map provided;      /* from a symbol to the sonames of those that have it */
};

/* The LD_LIBRARY_PATH that the node's externals and compilers were declared with. */
strs binding_library_path(struct arena *a, const struct node *node);
/* A line for each thing that `subject`, a file of the install, lacks in that process. Where its
 * own libraries come from is not judged here. */
strs binding_faults(struct binding *b, const struct process *p, const struct member *subject);

#endif
