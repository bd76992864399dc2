/* The folder of modulefiles under a root. Each file is replaced in one step. */
#ifndef HPCPKG_MODULES_TREE_H
#define HPCPKG_MODULES_TREE_H

#include "modules/module.h"

/* The folder for `module use`. */
const char *modules_dir(struct arena *a, const char *root);
bool modules_has(struct arena *a, const char *root, const struct node *node);
bool modules_write(struct arena *a, const char *root, const struct module *m, struct diag *d);
/* Sets a package's defaults, and removes the files we wrote for any install not in `installs`. */
bool modules_settle(struct arena *a, const char *root, const char *package, nodes installs,
                    struct diag *d);

#endif
