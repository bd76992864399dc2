/* Modulefiles in Tcl, for Environment Modules 4 and 5. */
#ifndef HPCPKG_MODULES_TCL_H
#define HPCPKG_MODULES_TCL_H

#include "modules/module.h"

/* The second line of every file that we write, by which we know which ones we may remove. */
#define TCL_SIGNATURE "# Written by hpcpkg. `hpcpkg module refresh` replaces it.\n"

const char *tcl_modulefile(struct arena *a, const struct module *m);
const char *tcl_modulerc(struct arena *a, module_aliases aliases);

#endif
