/* The installs that a command line names for use together. */
#ifndef HPCPKG_CLI_NAMED_INSTALLS_H
#define HPCPKG_CLI_NAMED_INSTALLS_H

#include "cli/session.h"

/* The roots of the stack, or else the one install that each spec fits. */
bool named_installs(struct session *s, nodes *out);

#endif
