/* The file of procedures that all modulefiles of one module system share, so that each of them can
 * be plain. It makes up for what some versions of that system lack or get wrong. */
#ifndef HPCPKG_MODULES_PROCEDURES_H
#define HPCPKG_MODULES_PROCEDURES_H

#include "util/diag.h"

/* The targets that the node runs, as in ":x86_64:x86_64_v2:". It is unset without init.sh.
 * The files in runtime/ name it too. */
#define CPU_VARIABLE "__HPCPKG_CPU"

/* The folder of the modules of the named stack that is loaded, if one is. */
#define STACK_VARIABLE "__HPCPKG_STACK"

/* Under Lmod, it holds the full name of the package's module if that was loaded as NAME/VERSION. */
const char *procedures_alias_variable(struct arena *a, const char *package);

/* `system` is "tcl" or "lua". */
const char *procedures_path(struct arena *a, const char *root, const char *system);
/* What a module reads besides, if it needs more of a CPU than the architecture's baseline. */
const char *procedures_refusal_path(struct arena *a, const char *root, const char *system);
bool procedures_exist(struct arena *a, const char *root);
/* Call it before a modulefile is written. */
bool procedures_write(struct arena *a, const char *root, struct diag *d);
/* They go with the last module. */
void procedures_remove_if_unused(struct arena *a, const char *root);

#endif
