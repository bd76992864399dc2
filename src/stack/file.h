/* A stack file: specs, matrices of specs, and configuration. docs/reference/stacks.md describes it.
 */
#ifndef HPCPKG_STACK_FILE_H
#define HPCPKG_STACK_FILE_H

#include "config/config.h"
#include "spec/spec.h"

struct stack_file {
    const char *path, *lockfile;
    spec_list specs; /* of one root each, in the order written, with no two alike */
};

/* Its configuration is merged into `config`. */
bool stack_file_read(struct arena *a, const char *path, struct config *config,
                     struct stack_file *out, struct diag *d);

/* The lock that lies beside a stack file. */
const char *stack_lock_path(struct arena *a, const char *path);

#endif
