/* Spack's environments and configuration as a stack file; see docs/guides/from-spack.md. */
#ifndef HPCPKG_IMPORT_SPACK_H
#define HPCPKG_IMPORT_SPACK_H

#include "host/host.h"

/* Something in the files that the stack file does not have. */
struct omission {
    struct loc loc;
    const char *what, *why;
};
typedef VEC(struct omission) omissions;

struct imported {
    const char *text;
    size_t specs;       /* with none, the text is a configuration file */
    size_t items;       /* specs, externals, requirements, preferences, providers and mirrors */
    omissions left_out; /* by file and line */
};

/* Each path is a file or a folder of them. It fails only if one cannot be read as Spack's. */
bool import_spack(struct arena *a, struct host *host, strs paths, struct imported *out,
                  struct diag *d);

#endif
