/* Commands that people bring from Spack, from other package managers and from `module`. */
#ifndef HPCPKG_CLI_FOREIGN_COMMANDS_H
#define HPCPKG_CLI_FOREIGN_COMMANDS_H

#include "util/diag.h"

/* If the words start with such a command, replaces the error's hints with what to use here. */
void hint_for_foreign_command(strs words, struct diag *d);

#endif
