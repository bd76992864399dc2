/* The installs that a command line names for use together. */
#ifndef HPCPKG_CLI_NAMED_INSTALLS_H
#define HPCPKG_CLI_NAMED_INSTALLS_H

#include "cli/session.h"

/* The roots of the stack, or else the one install that each spec fits. */
bool named_installs(struct session *s, nodes *out);
/* The one install that a query fits, once those that an upgrade has put aside are left out. */
bool named_install(struct session *s, const struct spec *query, const struct node **out);

#endif
