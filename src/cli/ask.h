/* Asking the user before a command goes on. */
#ifndef HPCPKG_CLI_ASK_H
#define HPCPKG_CLI_ASK_H

#include "util/diag.h"

/* Fails unless the answer is yes. `done` ends the sentence "nothing was ...". */
bool ask(const char *question, const char *done, struct diag *d);

#endif
