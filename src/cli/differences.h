/* What tells installs of one package apart. */
#ifndef HPCPKG_CLI_DIFFERENCES_H
#define HPCPKG_CLI_DIFFERENCES_H

#include "graph/node.h"

/* Adds the note "they differ in the version, cuda and ^zlib", if all are of one package. */
void note_differences(nodes matches, struct diag *d);

#endif
