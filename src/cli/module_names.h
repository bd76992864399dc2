/* The names that `module list` shows, as specs. */
#ifndef HPCPKG_CLI_MODULE_NAMES_H
#define HPCPKG_CLI_MODULE_NAMES_H

#include "cli/session.h"

/* The words of a command line, with a spec in place of each that is the name of a module. */
strs module_names_as_specs(struct session *s, strs words);

#endif
